"""Whether a column of short words names people or places. Both look alike, so a few very common words decide."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

_GIVEN = """
abdul adam ahmad ahmed aisha alan alberto alessandro alex alexander alfred ali alice amanda amelia amit amy ana anders
andrea andreas andrew angela anil ann anna anne anthony antonio arthur ashley ayse barbara ben benjamin brian carlos
carmen carol caroline catherine charles chloe christian christine christopher claire claudia daniel david deborah donald
edward elena eleanor elizabeth ella emily emma eric erik eva fatima fatma fernando francesco francis francisco frank
frederick gabriel george giovanni giulia giuseppe grace hannah hans harry hassan helen henry ian ibrahim isabel isabella
ivan jack jacob james jan jane jason javier jean jennifer jessica joao johan john jonathan jorge jose joseph joshua juan
julia julie karen karl katarzyna katherine kenneth kevin lars laura liam linda lisa louis louise luca lucas lucy luis
luke manuel marco margaret maria marie mario mark marta mary matthew mehmet melissa mia michael michel michelle miguel
mohamed mohammed monika muhammad mustafa nancy natalia nathan nicholas nicolas nicole noah olga oliver olivia omar pablo
patricia patrick paul pedro peter philip pierre piotr priya rachel rahul raj rebecca richard robert roberto rosa ruth
ryan samantha samuel sandra sara sarah sean simon sofia sophie stefan stephanie stephen steven susan thomas timothy
tomasz victor vincent walter william wolfgang yusuf zoe
александр алексей андрей анна владимир дмитрий екатерина елена иван ирина мария михаил наталья николай ольга светлана
сергей татьяна محمد أحمد احمد علي عبد فاطمة حسن مريم خالد عمر
"""
_FAMILY = """
adams allen alvarez anderson andersson bailey baker becker bell bernard bianchi brooks brown campbell carter chan chen
choi clark clarke collins cook cooper costa cox cruz das davies davis demir devi diaz dubois durand edwards evans
fernandez ferrari ferreira fischer flores foster garcia gomez gonzalez gray green gupta hall hansen harris hernandez
hoffmann huang hughes jackson jansen jensen johansson johnson jones karlsson kaur kaya kelly khan kim king kowalski
kumar larsen le lee lewis li lim lin liu lopez martin martinez meyer miller mitchell moore moreau morgan morris muller
murphy nelson nguyen nielsen nilsson novak nowak o'brien oliveira parker patel pereira perez petit phillips ramirez
reed reyes roberts robinson rodrigues rodriguez rogers romano rossi russo sanchez santos sato schmidt schneider scott
shah sharma silva singh smith sousa stewart suzuki tan tanaka taylor thompson torres tran turner wagner walker wang
ward watson weber white williams wilson wong wood wright wu yang yilmaz young zhang zhao
"""
_FAMILY_BY_FORM = re.compile(
    r"^[王李张張刘劉陈陳杨楊黄赵吴周김이박최정]|^(?:佐藤|鈴木|高橋|田中|伊藤|山本|中村)|[оеё]ва?$"
)
_PLACE = re.compile(
    r"\b(?:north|south|east|west|upper|lower|new|port|mount|lake|fort|saint|san|santa|sao|bad|nord|sud)[ -]\w"
    r"|\w[ -](?:north|south|east|west|city|town|village|park|hills?|heights|bay|beach|creek|river|valley|vale|springs"
    r"|falls|island|point|downs|farm|house|cottage|lodge|estate|county|district|upon|on|sur|les|am|an der)\b"
    r"|(?:ville|burgh?|borough|shire|chester|mouth|haven|stadt|dorf|hausen|koping|abad|pur|nagar|град|ск|[市区區县縣省镇郡])$"
)
_GIVEN_NAMES, _FAMILY_NAMES = frozenset(_GIVEN.split()), frozenset(_FAMILY.split())


@dataclass(frozen=True)
class Naming:
    """The shares of a column's values that hold a common given name, a common family name, or the form of a place."""

    given: float
    family: float
    place: float
    words: float
    """The mean number of words in a value."""

    @classmethod
    def of(cls, sample: Sequence[str]) -> Self:
        values = [value[:100] for value in sample]
        words = [value.replace(",", " ").split() for value in values]
        given = sum(not _GIVEN_NAMES.isdisjoint(parts) for parts in words)
        family = sum(
            not _FAMILY_NAMES.isdisjoint(parts) or bool(_FAMILY_BY_FORM.search(value))
            for value, parts in zip(values, words, strict=True)
        )
        places = sum(bool(_PLACE.search(value)) for value in values)
        size = max(len(values), 1)
        # One or two in a short file may be people called Hill or West.
        return cls(given / size, family / size, places / size * (places > 2), sum(map(len, words)) / size)

    @property
    def people(self) -> float:
        return self.given + self.family


def has_whole_names(columns: Sequence[Naming]) -> bool:
    """Whether both the given and the family names are among these columns, apart or as a full name."""
    return any(
        x.given >= 0.05 and y.family >= 0.05 and (x is not y or x.words >= 1.7) for x in columns for y in columns
    )
