"""Codes, telephone numbers and email addresses."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Postfix

from erl_core.linkage.comparison.levels.two import Level, Tests, Two
from erl_core.linkage.terms import cutting


def codes(two: Two) -> Tests:
    at_an_end = np.maximum(two.common_start, two.measure(Postfix.similarity))
    return {
        Level.ONE_EDIT: two.edits == 1,
        Level.PARTIAL: (at_an_end >= two.shorter) & (two.shorter >= 3),
        Level.CLOSE: (two.edits == 2) & (two.shorter >= 6),
        Level.SIMILAR: (two.common_start >= 3) & (2 * two.common_start >= two.shorter),
    }


def emails(two: Two) -> Tests:
    return {Level.ONE_EDIT: two.edits == 1, Level.VARIANT: two.same(_mailbox), Level.CLOSE: two.edits == 2}


def _mailbox(emails: pa.Array) -> cutting.Hashes:
    return cutting.hashed(pc.replace_substring_regex(emails, r"[+@].*|\.", ""))
