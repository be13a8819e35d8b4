"""Questions as people read them: what differs in plain words, and the column that their answers show to matter."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs, Records
from erl_core.domain.results import Run
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.rules import Rule
from erl_core.domain.sources import ID, SOURCE, STACKED
from erl_core.linkage.deciding.distinct import shown_by
from erl_core.linkage.scoring.auto.supervised.surveys import questions_from

MOST_QUESTIONS = 200
MOST_FIELDS, MOST_WORDS, LONGEST = 3, 12, 70
_WORD = re.compile(r"\w+(?:[.,'’]\w+)*\+?")


def questions_table(a: Records, b: Records, run: Run, labels: Labels, count: int) -> pd.DataFrame:
    """a_id, b_id, differs and pairs; with many sources also a_source and b_source. With one file, b is a."""
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 1 <= count <= MOST_QUESTIONS:
        raise InputError(f"Ask for 1 to {MOST_QUESTIONS} questions at a time, not {count!r}.")
    if not run.surveys:
        raise InputError(
            "Questions need a run that fits the method auto, since only that learns from the answers. "
            "Link without a saved model or another method."
        )
    asked = questions_from(run.surveys, labels, int(count), run.one_file, run.settings.seed)
    table, cells = dict[str, Any](), []
    for end, records in (("a", a), ("b", b)):
        ids = pd.Index([getattr(one, f"{end}_id") for one in asked], dtype="str")
        cells.append(rows := records.values.iloc[records.ids.get_indexer(ids)])
        named = {"source": rows[SOURCE].array, "id": rows[ID].array} if a.format == STACKED else {"id": ids}
        table |= {f"{end}_{name}": values for name, values in named.items()}
    both = zip(*(rows.to_dict("records") for rows in cells), strict=True)
    phrases = pd.array([differs(run.settings.fields, *two) for two in both], dtype="str")
    return pd.DataFrame(table).assign(differs=phrases, pairs=np.array([one.pairs for one in asked], np.int64))


def distinct_offers(a: Records, b: Records, run: Run, labels: Labels) -> dict[Rule, str]:
    """The distinct columns that the labels show and the run does not yet heed, each with the evidence in words."""
    links = run.cases[(run.cases["b_id"] != "") & ~run.cases["a_id"].isin(labels.a_ids)]
    return shown_by(Inputs(a, b, ()), run.settings.fields, labels, links) if len(labels) else {}


def distinct_notes(a: Records, b: Records, run: Run, labels: Labels) -> list[str]:
    return [
        f"Records that differ in “{rule.when[0].a}” seem never to be the same. {because} If so, give that column as "
        "--distinct."
        for rule, because in distinct_offers(a, b, run, labels).items()
    ]


def differs(fields: Sequence[FieldPair], a: Mapping, b: Mapping) -> str:
    """Such as: title: “black” against “gold”. `a` and `b` are two records' cells by column."""
    found, blank = [], []
    for pair in fields:
        left, right = (
            " ".join(filter(None, (cells.get(name, "") for name in names)))
            for cells, names in ((a, pair.a), (b, pair.b))
        )
        if bool(left.strip()) != bool(right.strip()):
            blank.append(pair.name)
        elif phrase := _between(left, right, pair.kind.is_text):
            found.append(f"{pair.name}: {phrase}")
    if len(found) > MOST_FIELDS + 1:
        found[MOST_FIELDS:] = [f"and {len(found) - MOST_FIELDS} more fields"]
    if found:
        return "; ".join(found)
    return f"only one has {', '.join(blank[:MOST_FIELDS])}" if blank else "nothing but case, punctuation or word order"


def _between(left: str, right: str, is_text: bool) -> str:
    words = [_WORD.findall(text) for text in (left, right)]
    keys = [[word.casefold() for word in some] for some in words]
    own = [[words[side][n] for n in _unshared(keys[side], keys[1 - side])] for side in (0, 1)]
    if "".join(keys[0]) == "".join(keys[1]) or (is_text and not any(own)):
        return ""
    if not is_text and max(len(left), len(right)) <= LONGEST:
        return f"“{left}” against “{right}”"
    quoted = [_quoted(some) for some in own if some]
    return f"only one has {quoted[0]}" if len(quoted) == 1 else " against ".join(quoted)


def _unshared(these: list[str], those: list[str]) -> list[int]:
    """The places of the words that the other text lacks. "128 gb" is "128gb"."""
    there = {*those, *map("".join, pairwise(those))}
    joined = {n + step for n, two in enumerate(pairwise(these)) if "".join(two) in those for step in (0, 1)}
    return [n for n, word in enumerate(these) if word not in there and n not in joined]


def _quoted(words: list[str]) -> str:
    text = " ".join(words[:MOST_WORDS])
    return f"“{text[:LONGEST]}{'…' if len(words) > MOST_WORDS or len(text) > LONGEST else ''}”"
