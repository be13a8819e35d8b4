"""What is left of a value once letter case, spacing and punctuation are set aside."""

import pandas as pd
import pyarrow as pa

from erl_core.intake.values.text import fold
from erl_core.intake.values.words import replaced

_ROMAN = r"(?:i{1,3}|iv|vi{0,3}|ix|xi{0,3})"
_MARK = rf"[^ ]*[\d+#%<>=≤≥±−$£€¥][^ ]*|(?<![^ ]){_ROMAN}(?![^ ])"


def in_words(values: pd.Series) -> pd.Series:
    """Folded words with single spaces. A number keeps its sign and its point, and C++, A- and <5 keep their symbols."""
    words = replaced(
        fold(pa.array(values, pa.large_string())),
        (r"(^| )-(\.?\d)", r"\1−\2"),
        (r"(^| )(\pL{1,2})-($| )", r"\1\2−\3"),
        (r"(^|[ −])\.(\d)", r"\1 0.\2"),
        *[(r"(\d)[.,](\d)", r"\1·\2")] * 2,
        (r"(^|[^\pL])(\pL)\.(\pL)\.(?:(\pL)\b)?", r"\1\2\3\4 "),
        (r"['`´]", ""),
        (r"&", " and "),
        (r"[^\pL\pN\pM☀-➿🀀-🫿+#%<>=≤≥±−$£€¥·]+", " "),
        (r"(\pL)(\d)", r"\1 \2"),
        (r"(\d)(\pL)", r"\1 \2"),
        (r"^ | $", ""),
    )
    return pd.Series(pd.array(words, dtype="str"), values.index).where(lambda found: found != "", values)


def run_together(words: pd.Series) -> pd.Series:
    """Without spaces, but for those that part two numbers."""
    parted = replaced(pa.array(words), *[(r"(\d) (\d)", r"\1/\2")] * 2, (" ", ""))
    return pd.Series(pd.array(parted, dtype="str"), words.index)


def marks(words: pd.Series) -> pd.Series:
    """The numbers and symbols, each of which makes another thing: Grade II and Grade III, 5 mg and 50 mg."""
    return words.astype(object).str.findall(_MARK).str.join(" ").astype("str")
