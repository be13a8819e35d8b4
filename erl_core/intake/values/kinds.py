"""What a column holds, judged by a sample of its values. Its name only settles what the values leave open."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Rows
from erl_core.intake.headers import words
from erl_core.intake.values import dates, numbers
from erl_core.intake.values.proper_names import Naming

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The scripts that put no spaces between words."""

_STREET = (
    r"\b(?:street|st|road|rd|avenue|ave?|lane|ln|drive|dr|place|pl|court|ct|crescent|close|circuit|way|terrace|square"
    r"|boulevard|blvd|highway|parade|gardens|box|apt|suite|flat|rue|chemin|allee|calle|avenida|plaza|rua|via|viale"
    r"|piazza|ul|ulica|ул|улица|вул|пр|проспект|пер|переулок|شارع|طريق)\b"
    r"|(?:strasse|str|weg|gasse|platz|straat|laan|gatan|vagen|gade|vej|veien|katu)\b|[路街巷道].*\d+[号號]|丁目"
)
_COMPANY = (
    r"\b(?:inc|ltd|limited|llc|llp|plc|corp|corporation|company|group|holdings|gmbh|ag|sarl|srl|spa|bv|pty|sons"
    r"|university|institute|ооо|оао|зао|пао|شركة)\b|公司|会社|&"
)
_HINTS = {
    Kind.NAME: "surname forename firstname lastname given first last maiden middle vorname nachname prenom apellido",
    Kind.TEXT: "title description product item company organisation organization manufacturer brand venue authors",
    Kind.NUMBER: "price amount cost total age quantity qty weight height length size value salary income year gift",
    Kind.CODE: "postcode postal zip zipcode plz code id ssn sku isbn ean upc",
    Kind.PHONE: "phone telephone tel mobile cell fax telefon",
    Kind.DATE: "date dob born birth birthday birthdate died datum",
    Kind.ADDRESS: "address street addr adresse",
}
_CALLED_A_PLACE = {"city", "town", "suburb", "village", "locality", "county", "district", "place", "birthplace"}


def detect_kind(header: str, sample: Sequence[str], counts: Rows) -> Kind:
    """`sample` holds folded, filled values in proportion to their rows; `counts` the rows of every distinct value."""
    if not sample:
        return Kind.TEXT
    hints = {kind for kind, hint in _HINTS.items() if set(hint.split()) & set(words(header))}
    if share(sample, r"^\S+@\S+\.\w+>?$|<\S+@\S+>") >= 0.6:
        return Kind.EMAIL
    if share(sample, r"\d") >= 0.7 and (kind := _kind_with_digits(sample, counts, hints)):
        return kind
    return _kind_in_words(sample, counts, hints, not _CALLED_A_PLACE.isdisjoint(words(header)))


def may_be_no_name(header: str, naming: Naming, counts: Rows) -> bool:
    """Whether a column that passes for names could as well be a category: it repeats, and holds no common name."""
    called_so = not set(_HINTS[Kind.NAME].split()).isdisjoint(words(header))
    return not called_so and naming.people < 0.02 and np.count_nonzero(counts) <= counts.sum() / 3


def share(sample: Sequence[str], pattern: str) -> float:
    search = re.compile(pattern).search
    return sum(search(value[:300]) is not None for value in sample) / len(sample)


def _is_category(counts: Rows) -> bool:
    """A few values, each used many times, cover nearly all rows. The rest may be typing errors."""
    covered = np.cumsum(np.sort(counts)[::-1][:20])
    needed = int(np.searchsorted(covered, 0.8 * counts.sum())) + 1
    return needed <= len(covered) and counts.sum() >= 8 * needed


def _kind_with_digits(sample: Sequence[str], counts: Rows, hints: set[Kind]) -> Kind | None:
    values = pa.array(sample, pa.large_string())
    serials = share(sample, r"^\d{5}(?:\.\d+)?$") > 0.5
    if Kind.DATE in hints or not serials:
        iso = dates.to_iso(values, dates.day_is_first(values) is not False)
        possible = pc.match_substring_regex(iso, dates.POSSIBLE).true_count / len(sample)
        decimals = share(sample, r"^\d+[.,]\d+$") > 0.5 and not serials
        if possible >= 0.3 and possible + share(sample, r"^\d{4}$") >= 0.65 and not decimals:
            return Kind.DATE
    if share(sample, r"^[-+(). /\d]{7,22}(?:(?:x|ext\.?) ?\d+)?$") >= 0.8:
        dialled = r"^\+|\(\d+\)|^0\d{9,10}$|^0\d+[-. /]\d[-. \d]{5,}|^\d{3}[-. ]\d{3}[-. ]\d{4}|^1[3-9]\d{9}$"
        if share(sample, dialled) >= 0.25 or Kind.PHONE in hints:
            return Kind.PHONE
    plain = numbers.to_plain(numbers.bare(values), ".")
    if max(len(plain.drop_null()), len(numbers.to_plain(numbers.bare(values), ",").drop_null())) >= 0.85 * len(sample):
        return _kind_of_number(sample, counts, hints)
    if share(sample, rf"^(?!.*(?:^| )[^\W\d]{{4,}}(?: |$))[^ {UNSPACED}]{{1,40}}(?: \S{{1,6}}){{0,4}}$") >= 0.85:
        quantities = share(sample, r"^[\d.,]+ ?(?:[kmc]?[glm]|oz|lbs?|[kmgt]b)$") >= 0.7
        return Kind.TEXT if quantities else Kind.CATEGORY if _is_category(counts) else Kind.CODE
    return None


def _kind_of_number(sample: Sequence[str], counts: Rows, hints: set[Kind]) -> Kind:
    """Digits that measure something are a number. Digits that only identify are a code."""
    if share(sample, r"^\d+(?:\.\d+){2,}-?\d*$|^\d+(?: \d+)* \d{1,2}$|^\d{3} \d{3} \d{3,4}$|^\d{9,}$") > 0.5:
        return Kind.CODE
    if share(sample, r"[.,]\d*[1-9]|[.,]00|[^-\d. ]|^-") >= 0.15:
        return Kind.NUMBER
    whole = [value.removesuffix(".0") for value in sample]
    if share(whole, r"^0\d") >= 0.03 or Kind.CODE in hints:
        return Kind.CODE
    if share(whole, r"^(?:1[5-9]\d|20[0-4])\d$") >= 0.9 or Kind.NUMBER in hints:
        return Kind.NUMBER
    if _is_category(counts) and np.count_nonzero(counts) <= 12:
        return Kind.CATEGORY
    same_length = np.bincount([len(value) for value in whole]).max() >= 0.9 * len(whole)
    return Kind.NUMBER if not same_length and share(whole, r"\d[059]$") >= 0.6 else Kind.CODE


def _kind_in_words(sample: Sequence[str], counts: Rows, hints: set[Kind], called_a_place: bool) -> Kind:
    # About two characters of an unspaced script make a word.
    lengths = [len(value.split()) + len(re.findall(f"[{UNSPACED}]", value)) // 3 for value in sample]
    length = float(np.mean(lengths))
    streets, numbered = share(sample, _STREET), share(sample, r"^\d{1,5}[a-z]?,? [^\W\d]{2}")
    if length <= 12 and (streets >= 0.4 or numbered >= 0.7 or (Kind.ADDRESS in hints and length >= 2.5)):
        return Kind.ADDRESS
    naming = Naming.of(sample)
    # In Korea or Vietnam a few surnames cover nearly everybody.
    if _is_category(counts) and length <= 4 and Kind.NAME not in hints and naming.people < 0.3:
        return Kind.CATEGORY
    lists = share(sample, r"\S \S+[,;] \S+ \S|;")
    if length > 3.6 or lists >= 0.2 or share(sample, r"\d") >= 0.2 or share(sample, _COMPANY) >= 0.08:
        return Kind.TEXT
    if Kind.NAME in hints:
        return Kind.NAME
    if naming.place > max(0.07, naming.people) or called_a_place:
        return Kind.ADDRESS
    if share(sample, r"^[a-z]{1,3}$") >= 0.85 and np.count_nonzero(counts) < counts.sum() / 3 and naming.people < 0.3:
        return Kind.CATEGORY
    return Kind.TEXT if Kind.TEXT in hints else Kind.NAME
