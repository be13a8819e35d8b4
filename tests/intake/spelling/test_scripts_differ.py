import pytest

from erl_core.intake.spelling.scripts import scripts_differ


def texts(greek):
    return ["Αθήνα"] * greek + ["Athens"] * (100 - greek)


@pytest.mark.parametrize(("a", "b", "differ"), [(0, 100, True), (0, 5, True), (40, 40, True), (3, 4, False)])
def test_a_like_sprinkling_of_another_script_on_both_sides_needs_no_spelling(a, b, differ):
    assert scripts_differ(texts(a), texts(b)) is differ
