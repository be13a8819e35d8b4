"""Long texts are compared by samples and in parts, with the outcome that the whole would give."""

import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz import fuzz

from benchmarks.made.texts import texts
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import LONGEST_TEXT, FieldPair
from erl_core.domain.stages import Pairs
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.intake.values import words
from erl_core.intake.values.text import fold
from erl_core.linkage.comparison.default import FieldComparer
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.comparison.nicknames import BUILT_IN
from erl_core.linkage.terms import bags, cutting


@pytest.fixture(scope="module")
def made():
    return texts(12, 4_000)


def compared(a, b):
    settings = Settings(fields=[FieldPair(a="text", b="text", longest=LONGEST_TEXT)])
    pairs = Pairs(*np.indices((len(a), len(b)), np.int32).reshape(2, -1))
    return FieldComparer(BUILT_IN).compare(make_inputs(load_records(a), load_records(b), settings), pairs)


def test_a_text_with_one_letter_in_six_misread_is_still_alike(made):
    draw = np.random.default_rng(0)
    misread = ["".join("x" if draw.random() < 1 / 6 else letter for letter in text) for text in made.a["text"]]
    alike = [fuzz.ratio(x, y) >= 72 for x in made.a["text"] for y in misread]
    assert sum(alike) == 12
    assert list(compared(made.a, made.a.assign(text=misread))["text: level"] > Level.DIFFERENT) == alike


def test_the_size_of_the_parts_changes_no_outcome(made, monkeypatch):
    whole = compared(made.a, made.b)
    monkeypatch.setattr(bags, "_TERMS_AT_ONCE", 20_000)
    assert compared(made.a, made.b).equals(whole)


def test_the_sampled_trigrams_overlap_as_all_of_them_do(made):
    def overlap(found):
        x, y = ({*found.hashes[found.rows == row]} for row in (0, 1))
        return len(x & y) / len(x | y)

    first, second = made.a["text"][:2]
    both = pa.array([first, first[1_000:] + second[:1_000]], pa.large_string())
    sampled, every = cutting.trigrams(both), cutting.runs(cutting.squeezed(both), 3)
    assert len(sampled.rows) < len(every.rows) / 2
    assert overlap(sampled) == pytest.approx(overlap(every), abs=0.05)


def test_a_column_that_is_folded_in_pieces_is_the_same(made, monkeypatch):
    column = pa.array(made.a["text"].str.title() + "  É", pa.large_string())
    whole = fold(column)
    monkeypatch.setattr(words, "_MOST_BYTES", 10_000)
    assert fold(column).equals(whole)
