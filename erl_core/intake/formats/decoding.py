"""From the bytes of a text file to UTF-8."""

import re
from collections import Counter
from itertools import islice, pairwise

import chardet

from erl_core.domain.errors import InputError

STRAY_BYTES = 10
"""A file with more is in another encoding than it seems, or in two."""

# Those that exports are met in. Each rarer one that is allowed makes a wrong guess at a common one likelier.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 mac-roman cp850 cp866 cp874 cp1250 cp1251 cp1252 cp1253 "
    "cp1254 cp1255 cp1256 cp1257 cp1258 iso8859-2 koi8-r koi8-u gb18030 big5hkscs cp932 euc-jis-2004 cp949"
)
# The three sizes were fitted on lists of names and towns in 31 locales, with accents early, late and far apart.
_OPENING, _CONTEXT, _PASSAGES = 200, 40, 1000
_PASSAGE = re.compile(rb"[\x80-\xff](?:[0-9]?[\x80-\xff])*+[ -~]{0,%d}" % _CONTEXT)


def as_utf8(data: bytes, name: str, chosen: str | None) -> tuple[bytes, str]:
    """The text, and the encoding that it was in. Where that is a guess, a stray byte is kept as its escape."""
    sample = b"" if chosen else _telling(data)
    encoding = chosen or chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS.split())["encoding"]
    if encoding is None:
        raise InputError(f"{name} is not a table of text. Save the data as CSV, Excel, Parquet or JSON Lines.")
    encoding = encoding.replace("ascii", "utf-8")
    try:
        text = data.decode(encoding, "strict" if chosen else "backslashreplace")
        if "\\" in text and text.count("\\x") - data.count(b"\\x") > STRAY_BYTES:
            text = data.decode(encoding)
        # Old exports end with Ctrl-Z, and some pad their cells with NUL.
        return text.lstrip("\ufeff").removesuffix("\x1a").replace("\0", "").encode(), encoding
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: the text is not in the encoding {encoding}. Mend the line, or choose another."
        ) from None


def _telling(data: bytes) -> bytes:
    """What chardet should see, since it ranks on the first 16 KB alone, and one stray byte rules an encoding out.

    That is the opening, and the passages around bytes past ASCII without the least typical tenth of them.
    """
    if data.isascii() or b"\0" in data[:4096]:  # UTF-16 cannot be cut at any byte.
        return data
    passages, end = [], 0
    for found in islice(_PASSAGE.finditer(data), _PASSAGES):
        passages.append(data[max(end, found.start() - _CONTEXT) : found.end()])
        end = found.end()
    pairs = [[pair for pair in pairwise(b" %b " % passage[:400]) if max(pair) > 127] for passage in passages]
    counts = Counter(pair for own in pairs for pair in own)
    by_rarity = sorted(range(len(pairs)), key=lambda at: (min(map(counts.__getitem__, pairs[at])), len(pairs[at])))
    typical = sorted(by_rarity[(len(pairs) + 6) // 10 :])
    return re.sub(rb"[\x80-\xff]", b"", data[:_OPENING]) + b" " + b"".join(passages[at] for at in typical) + b" "
