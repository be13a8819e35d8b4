"""Addresses without punctuation, with abbreviations spelt out and each postcode as one word."""

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.intake.values.words import by_word, replaced, respelt, spellings

FLAT = "flat"
COMPASS = "north|south|east|west|northeast|northwest|southeast|southwest"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"

# "St" is both a street and a saint, and "Av" an avenue in several languages. Each has one spelling for all its senses.
_SPELLINGS = spellings(
    """street st saint; road rd; avenue ave av avda avenida; lane ln; drive dr drv; close cl; court ct crt; place pl;
    crescent cres cresc; gardens gdns; garden gdn; terrace ter terr tce; square sq; grove gr grv; park pk; parade pde;
    boulevard blvd bd bvd boul; highway hwy; parkway pkwy; expressway expy; freeway fwy; circle cir; circuit cct;
    trail trl; way wy; heights hts; mount mt; fort ft; point pt; esplanade esp; estate est; industrial ind; house hse;
    building bldg; buildings bldgs; cottage cott; floor flr; centre center ctr; junction jct; upper upr; lower lwr;
    north n nth; south s sth; east e; west w; northeast ne; northwest nw; southeast se; southwest sw;
    flat flt apt apartment aptmt appt appartement apto unit suite ste wohnung whg кв квартира;
    strasse str straat; route rte; chemin chem; impasse imp; faubourg fbg; plaza pza plza; paseo pso;
    carretera ctra; piazza pzza; viale vle; corso cso; travessa tv; ulica ul; улица ул; проспект пр просп;
    переулок пер; дом д; 1st first; 2nd second; 3rd third; 4th fourth; 5th fifth; 6th sixth; 7th seventh; 8th eighth;
    9th ninth; 10th tenth"""
)


def standard_addresses(values: pa.Array) -> pa.Array:
    """As in "flat 2 14a willow gardens leeds ls158xs"."""
    addresses = replaced(
        by_word(values, _unpunctuated),
        (r"\b([a-z][a-z]?\d[a-z\d]?) (\d[abd-hjlnp-uw-z]{2})\b", r"\1\2"),  # Britain
        (r"\b([a-z]\d[a-z]) (\d[a-z]\d)\b", r"\1\2"),  # Canada
        (r"(\d[a-z]? \d{4}) ([a-z]{2})\b", r"\1\2"),  # The Netherlands
        (r"\b(?:no|nr|num|number) (\d)", r"\1"),
        (r"(\d) m (\d)", rf"\1 {FLAT} \2"),  # Poland
        (r"(\d) bis\b", r"\1b"),  # France
        (r"\b(?:p o|post office) box\b|\bpobox\b", "po box"),
    )
    addresses = replaced(
        respelt(addresses, _SPELLINGS),
        (rf"\b{FLAT} (?:{FLAT} )+", f"{FLAT} "),
        (rf"\b{FLAT} (?:([a-z])(\d+)|(\d+) ([a-z]))\b", rf"{FLAT} \2\1\3\4"),
        (r"\b(north|south) (east|west)\b", r"\1\2"),
        (rf"\b{FLAT} (?:(n)orth|(s)outh|(e)ast|(w)est)\b", rf"{FLAT} \1\2\3\4"),
    )
    return pc.if_else(pc.equal(addresses, pa.scalar("", values.type)), values, addresses)


def _unpunctuated(words: pa.Array) -> pa.Array:
    return replaced(
        words,
        (r"['`´]", ""),
        (r"^(\d{5})-\d{4}\b", r"\1"),
        (r"^(\d{5})-(\d{3})\b|^(\d{4})-(\d{3})\b|^〒?(\d{3})-(\d{4})\b", r"\1\2\3\4\5\6"),  # Brazil, Portugal, Japan
        (r"^(\d\d?)[o°]", r"\1 "),
        (r"^c/(\pL{2}|$)", r"calle \1"),
        (r"^n[°o]", "no"),
        (r"^#", f"{FLAT} "),
        (r"&", " and "),
        (r"[^\pL\pN\pM]+", " "),
        (r"\b(flat|flt|apt|unit|no)(\d)", r"\1 \2"),
        (r"(\pL{4})(\d+[a-z]?)$", r"\1 \2"),
        (rf"({_UNSPACED})(\d)", r"\1 \2"),
        (rf"(\d)({_UNSPACED})", r"\1 \2"),
        (r"(\pL{3})(?:strasse|straat|str)\b", r"\1 strasse"),
        (r"^ | $", ""),
    )
