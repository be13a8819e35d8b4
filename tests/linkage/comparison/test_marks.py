"""The marks on a card's values."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erl_core.domain.settings.fields import Kind
from erl_core.linkage.comparison.differences import differences, same


@pytest.mark.parametrize(
    ("value", "other", "kind", "pieces"),
    [
        ("Jon Smith Jr", "john smith", Kind.NAME, [("Jo", ""), ("", "gap"), ("n Smith ", ""), ("Jr", "word")]),
        ("Smyth, Zoë", "zoe smith", Kind.NAME, [("Sm", ""), ("y", "letter"), ("th, Zoë", "")]),
        ("Sony KDL 40V", "sony tv KDL40V", Kind.TEXT, [("Sony KDL 40V", "")]),
        ("shell", "made of the best steel", Kind.TEXT, [("shell", "word")]),
        ("Martin", "Marion", Kind.NAME, [("Martin", "word")]),
        ("1979-01-01", "1967-01-01", Kind.DATE, [("19", ""), ("79", "letter"), ("-01-01", "")]),
        ("1984-03-27", "1981-08-17", Kind.DATE, [("1984-03-27", "word")]),
        ("1984-03-27", "1984-08-27", Kind.DATE, [("1984-0", ""), ("3", "letter"), ("-27", "")]),
        ("$15.00", "15", Kind.NUMBER, [("$15.00", "")]),
        ("1.5", "15", Kind.NUMBER, [("1.5", "word")]),
        ("Leeds", "", Kind.TEXT, [("Leeds", "")]),
    ],
)
def test_differences_are_marked_by_letter_or_by_word(value, other, kind, pieces):
    assert differences(value, other, kind) == pieces


TEXT = st.text("abAB é\u0301ß1.,-/İ中", max_size=20) | st.text(max_size=20)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(TEXT, TEXT, st.sampled_from(Kind))
def test_marking_never_changes_the_text(value, other, kind):
    assert "".join(text for text, _ in differences(value, other, kind)) == value
    assert differences(value, value, kind) == [(value, "")]
    assert same(value, other, kind) == same(other, value, kind)
