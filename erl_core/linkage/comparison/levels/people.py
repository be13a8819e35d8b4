"""People's names."""

from collections.abc import Callable
from functools import cache

import jellyfish
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.distance import JaroWinkler

from erl_core.domain.stages import Mask, Pairs, Rows
from erl_core.intake.values.text import fold
from erl_core.linkage.comparison.levels.two import Level, Nicknames, Tests, Two, words_in_any_order
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.values import Vocabulary


def names(two: Two) -> Tests:
    likeness = two.measure(JaroWinkler.similarity)
    several_words = np.logical_or(*two.both(two.vocabulary.derived(_has_space)))
    within = np.zeros(len(likeness), bool)
    if several_words.any():
        within[several_words] = Two(two.vocabulary, two.codes[several_words], ()).measure(fuzz.token_set_ratio) >= 90
    return {
        Level.ONE_EDIT: (two.edits == 1) & (two.shorter > 1),
        Level.VARIANT: two.same(words_in_any_order) | nicknamed(two.vocabulary, two.codes, two.nicknames),
        Level.CLOSE: (two.shorter > 2) & ((likeness >= 0.88) | (two.same(_sound) & (likeness >= 0.7))),
        Level.PARTIAL: (two.common_start >= two.shorter) | within | (two.same(_initials) & several_words),
        Level.SIMILAR: likeness >= 0.78,
    }


def nicknamed(vocabulary: Vocabulary, codes: Pairs, nicknames: Nicknames) -> Mask:
    names, related = _nickname_table(nicknames)
    place = vocabulary.derived(names)
    return related[place[codes.a], place[codes.b]]


@cache
def _nickname_table(nicknames: Nicknames) -> tuple[Callable[[pa.Array], Rows], Mask]:
    """A function that gives each value's place in the list, and which places share a group. The last is for none."""
    groups = [fold(pa.array(group, pa.large_string())).to_pylist() for group in nicknames]
    names = sorted({name for group in groups for name in group})
    related = np.zeros((len(names) + 1,) * 2, bool)
    for group in groups:
        places = np.searchsorted(names, group)
        related[np.ix_(places, places)] = True
    return lambda texts: pc.index_in(texts, pa.array(names, texts.type)).fill_null(-1).to_numpy(), related


def _has_space(texts: pa.Array) -> Mask:
    return np.asarray(pc.match_substring(texts, " "))


def _initials(names: pa.Array) -> cutting.Hashes:
    """The first letter and the last word, as in "J. Smith"."""
    return cutting.hashed(pc.replace_substring_regex(names, r"^(.).* ", r"\1 "))


def _sound(names: pa.Array) -> Rows:
    return pd.factorize(np.array(["", *map(jellyfish.metaphone, names.to_pylist())], object))[0][1:]
