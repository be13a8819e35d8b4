"""People's names in one order, without titles or punctuation."""

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.intake.values.words import replaced, where_found

GENERATIONS = {"sr": 1, "snr": 1, "jr": 2, "jnr": 2, "ii": 2, "filho": 2, "2nd": 2, "iii": 3, "3rd": 3, "iv": 4}
MAN, WOMAN = "mr", "ms"

_MEN = "mr|mister|sir|herr|herrn|monsieur|senor|senhor|signor|sig|dhr|shri"
_WOMEN = "mrs|ms|miss|dame|frau|mme|mlle|madame|sra|srta|senora|senhora|signora|mevr|mevrouw|smt"
_OTHERS = "dr|dra|dott|doctor|prof|professor|rev|revd|hon|mx|ing|dipl|mgr|capt|col|lt|sgt|cllr|univ"
TITLE = f"{_MEN}|{_WOMEN}|{_OTHERS}"
_DEGREE = "phd|ph d|md|dds|dvm|esq|mba|cpa|bsc|msc|obe|mbe|cbe"
_SUFFIX = f"{'|'.join(GENERATIONS)}|junior|senior|{_DEGREE}"


def standard_names(values: pa.Array) -> pa.Array:
    """As in "john a smith jr". A name of one word, as most are, is left as it is."""
    return where_found(values, r"[^\pL]", _rewritten)


def _rewritten(values: pa.Array) -> pa.Array:
    names = replaced(
        values,
        (r"['`´]", ""),
        (r"\bm\.d\b", "md"),
        (r"[^\pL\pN\pM,&]+", " "),
        (r" ?,[ ,]*", ", "),
        (r"^[ ,]+|[ ,]+$", ""),
        (rf"^(.+? .+?)(?:,? (?:{_DEGREE}))+$", r"\1"),
        (rf"^([^,]+),? ({_SUFFIX}), ([^,]+)$", r"\1, \3 \2"),
        (rf", ({_SUFFIX})$", r" \1"),
        (r"^([^,]+, .+?)(?:,? (?:mr|mrs|ms|miss|dr|hon|rev|prof))+\b", r"\1"),
        (rf"^([^,]+), ([^,]+?)((?: (?:{_SUFFIX}))?)$", r"\2 \1\3"),
        (r",| (?:nee|geb)\b", ""),
        (r"( .+ )junior$|( )jnr$", r"\1\2jr"),
        (r"( .+ )senior$|( )snr$", r"\1\2sr"),
        # Where no given name is spelt out, the title alone tells a wife from her husband.
        (rf"^(?:{_MEN}) (?:(?:{_OTHERS}) )*((?:\pL )*\S+)$", rf"{MAN.upper()} \1"),
        (rf"^(?:{_WOMEN}) (?:(?:{_OTHERS}) )*((?:\pL )*\S+)$", rf"{WOMAN.upper()} \1"),
        (rf"^(?:(?:{TITLE}|sr)(?: &| and)? )+", ""),
    )
    return pc.if_else(pc.equal(names, ""), values, pc.ascii_lower(names))
