"""Whether a column of short words names people or places. Both look alike, so common names and forms decide."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Self

LIST = Path(__file__).with_name("names.txt")
"""Each line has a name and the sum of its uses. `scripts/list_names.py` writes it from the lists of Faker."""

_FAMILY_BY_FORM = re.compile(
    r"^[王李张張刘劉陈陳杨楊黄赵吴周김이박최정]|^(?:佐藤|鈴木|高橋|田中|伊藤|山本|中村)|[оеё]ва?$"
)
_PLACE = re.compile(
    r"\b(?:north|south|east|west|upper|lower|new|port|mount|lake|fort|saint|san|santa|sao|bad|nord|sud)[ -]\w"
    r"|\w[ -](?:north|south|east|west|city|town|village|park|hills?|heights|bay|beach|creek|river|valley|vale|springs"
    r"|falls|island|point|downs|farm|house|cottage|lodge|estate|county|district|upon|on|sur|les|am|an der)\b"
    r"|(?:ville|burgh?|borough|shire|chester|mouth|haven|stadt|dorf|hausen|koping|abad|pur|nagar|град|ск|[市区區县縣省镇郡])$"
)
_WORD = re.compile(r"[^\W\d_]+")


class Use(IntEnum):
    """Bits that say how a name is used."""

    MALE = 1
    FEMALE = 2
    GIVEN = MALE | FEMALE
    FAMILY = 4


@cache
def common_names() -> dict[str, int]:
    parts = LIST.read_text(encoding="utf-8").split()
    return dict(zip(parts[::2], map(int, parts[1::2]), strict=True))


@dataclass(frozen=True)
class Naming:
    """The shares of the distinct values that hold a common given name, a common family name, or a place's form."""

    given: float
    family: float
    place: float
    people: float
    """The share of the words that are common names. Initials and other short words do not count."""
    words: float
    """The mean number of words in a value."""

    @classmethod
    def of(cls, sample: Sequence[str]) -> Self:
        known, given, family, places, people, count = common_names(), 0, 0, 0, 0.0, 0
        distinct = set(sample)
        for whole in distinct:
            value = whole[:100].replace("'", "")
            words = _WORD.findall(value)
            uses = [known.get(word, 0) for word in words if len(word) > 2 or word in known]
            uses = uses if any(uses) or not _FAMILY_BY_FORM.search(value) else [Use.FAMILY]
            given += any(use & Use.GIVEN for use in uses)
            family += any(use & Use.FAMILY for use in uses)
            people += sum(map(bool, uses)) / max(len(uses), 1)
            places += bool(_PLACE.search(value))
            count += len(words)
        size = max(len(distinct), 1)
        # One or two in a short file may be people called Hill or West.
        return cls(given / size, family / size, places / size * (places > 2), people / size, count / size)


def has_whole_names(columns: Sequence[Naming]) -> bool:
    """Whether both the given and the family names are among these columns, apart or as a full name."""
    return any(x.given >= 0.3 and y.family >= 0.2 and (x is not y or x.words >= 1.7) for x in columns for y in columns)
