import pyarrow as pa
import pyarrow.compute as pc
import pytest

from erl_core.intake.values.words import narrowed

PATTERNS = [
    r"[^\pL\pN\pM,&]+",
    r"(\pL{3})\.|\[\pN\]",
    r"(\d)([\p{Han}\p{Thai}]|,)|\pM",
    r"r?\p{Sc}|\\pL",
    r"\p{Greek}|\p{Lu}",
]


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("beyond", ["", "Zoë 3号 €٣"])
def test_a_narrowed_pattern_does_what_the_pattern_does(pattern, beyond):
    texts = pa.array([*map(chr, range(128)), r"Ltd. [4] r$5, a&b \pL", beyond], pa.large_string())
    found, expected = (pc.replace_substring_regex(texts, one, r"<\0>") for one in (narrowed(pattern, texts), pattern))
    assert found.equals(expected) and not found.equals(texts)
