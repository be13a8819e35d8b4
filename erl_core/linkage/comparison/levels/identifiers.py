"""Codes, telephone numbers and email addresses. Cells that list several agree when any member does."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Postfix

from erl_core.domain.stages import Floats, Mask, Rows
from erl_core.intake.values.words import replaced
from erl_core.linkage.comparison.levels.two import Level, Tests, Two
from erl_core.linkage.comparison.levels.wording import Wording, size, unshared
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes

_MOST_MEMBERS = 12
_ROLE = r"^(?:info|admin|office|contact|kontakt|sales|accounts?|hello|mail|enquiries|support|reception|team|billing)@"


def codes(two: Two) -> Tests:
    at_an_end = np.maximum(two.common_start, two.measure(Postfix.similarity))
    last_four = (two.shorter <= 4) & (np.maximum(*two.both(two.vocabulary.lengths)) >= 7)
    last_four = last_four & two.same(_last_four) if last_four.any() else last_four
    return {
        Level.ONE_EDIT: two.edits == 1,
        Level.VARIANT: _share_a_member(two),
        Level.PARTIAL: ((at_an_end >= two.shorter) & (two.shorter >= 3)) | last_four,
        Level.CLOSE: (two.edits == 2) & (two.shorter >= 6),
        Level.SIMILAR: (two.common_start >= 3) & (2 * two.common_start >= two.shorter),
    }


def emails(two: Two) -> Tests:
    return {
        Level.ONE_EDIT: two.edits == 1,
        Level.VARIANT: two.same(_mailbox) | _share_a_member(two),
        Level.CLOSE: two.edits == 2,
    }


def consecutive(two: Two) -> Mask:
    """Numbers that were issued one after the other, as those of twins are. Shorter ones may be postcodes."""
    if not (long := two.shorter >= 6).any():
        return long
    series, number = two.vocabulary.derived(_serial)
    a, b = two.both(number)
    # A check digit changes along with the digit before it.
    checked = (np.abs(a // 10 - b // 10) == 1) & (a % 10 != b % 10) & (two.shorter >= 9)
    return np.equal(*two.both(series)) & ((np.abs(a - b) == 1) | checked)


def _share_a_member(two: Two) -> Mask:
    result = np.zeros(len(two.codes), bool)
    if len(lists := np.flatnonzero(np.logical_or(*two.both(two.vocabulary.derived(_is_list))))):
        members = two.vocabulary.derived(_members)
        a, b = members[two.codes.a[lists]], members[two.codes.b[lists]]
        result[lists] = size(unshared(a, b)[0]) < size(a)
    return result


def _is_list(texts: pa.Array) -> Mask:
    return np.asarray(pc.match_substring(texts, " "))


def _members(texts: pa.Array) -> Rows:
    return Wording.of(texts, _MOST_MEMBERS).rows


def _serial(codes: pa.Array) -> tuple[Rows, Floats]:
    """All but the last four characters, and those as a number. A check letter does not count."""
    codes = replaced(codes, (r"(\d{7})[a-z]$", r"\1"))
    series = pc.dictionary_encode(pc.utf8_slice_codeunits(codes, 0, -4)).indices.to_numpy()
    ends = pc.utf8_slice_codeunits(codes, -4)
    serial = pc.and_(pc.ascii_is_decimal(ends), pc.greater_equal(pc.utf8_length(codes), 6))
    return series, pc.if_else(serial, ends, "nan").cast(pa.float32()).to_numpy()


def _last_four(codes: pa.Array) -> Rows:
    """With the zeros that a number of four digits has lost."""
    return pc.dictionary_encode(pc.utf8_lpad(pc.utf8_slice_codeunits(codes, -4), 4, "0")).indices.to_numpy() + 1


def _mailbox(emails: pa.Array) -> Hashes:
    """Every firm has an "info", so such a name counts only with its domain."""
    personal = pc.replace_substring_regex(emails, r"[+@].*|\.", "")
    return cutting.hashed(pc.if_else(pc.match_substring_regex(emails, _ROLE), emails, personal))
