"""What a column holds, judged by a sample of its values. Its name only settles what the values leave open."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Rows
from erl_core.intake.headers import words
from erl_core.intake.values import dates, identifiers, numbers, organisations, people, places, times
from erl_core.intake.values.proper_names import Naming

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The scripts that put no spaces between words."""

_UNSPACED = re.compile(f"[{UNSPACED}]")
_YEAR = r"(?:1[89]|20)\d\d\b"
_STREET = (
    r"\b(?:street|st|road|rd|avenue|ave?|lane|ln|drive|dr|place|pl|court|ct|crescent|close|circuit|way|terrace|square"
    r"|boulevard|blvd|highway|parade|gardens|box|apt|suite|flat|rue|chemin|allee|calle|avenida|plaza|rua|via|viale"
    r"|callejon|depto|calzada|paseo|carrera|travessa|estrada|rodovia|praca|alameda|vicolo|strada|corso|utca|jalan|jl|marg|nagar"
    r"|piazza|ul|ulica|ул|улица|вул|пр|проспект|пер|переулок|буд|duong|pho|شارع|طريق)\b"
    r"|(?:strasse|str|weg|gasse|platz|straat|laan|gatan|vagen|gade|vej|veien|katu|tie|kuja)\b|[路街巷道].*\d+[号號]|丁目"
    r"|[로길가] ?\d|ถนน|ถ\."
)
_BODY = re.compile(
    r"\b(?:limited|incorporated|corporation|company|co|group|holdings|sons|partners|associates|association|bank|services"
    r"|univ\w*|institut\w*|college|school|academy|hospital|clinic|cent(?:er|re)|council|foundation|society|ministry"
    r"|groupe|gruppe|groep|grupo|gruppo|tbk|cong ty|ооо|оао|зао|пао|شركة)\b|公司|会社|회사|จํากัด"
    r"|^\w+, \w+ (?:and|&) \w+$"
)
_SENTENCE = r"\b(?:the|of|in|on|at|to|for|with|is|was|not|my|you|vs?)\b|[():!?]"
_HINTS = {
    Kind.NAME: "surname forename firstname lastname given first last maiden middle fname lname mname vorname nachname"
    " prenom apellido apellidos cognome sobrenome voornaam achternaam",
    Kind.ORGANISATION: "company organisation organization firm vendor supplier employer business firma empresa societe",
    Kind.TIME: "time timestamp epoch ts zeit uhrzeit heure hora",
    Kind.TEXT: "title description product item manufacturer brand venue authors",
    Kind.NUMBER: "price amount cost total age quantity qty weight height length size value salary income year gift",
    Kind.CODE: "postcode postal zip zipcode plz code id ssn sku isbn ean upc",
    Kind.PHONE: "phone telephone tel mobile cell fax telefon",
    Kind.DATE: "date dob born birth birthday birthdate died datum",
    Kind.ADDRESS: "address street addr adresse",
}
_CALLED_REMARKS = {"remark", "remarks", "note", "notes", "comment", "comments", "memo", "bemerkung", "observaciones"}
_CALLED_A_PLACE = {"city", "town", "suburb", "village", "locality", "county", "district", "place", "birthplace"}
_CLOCK, _SEPARATOR = re.compile(r"[t ]\d\d?:\d\d"), re.compile(identifiers.SEPARATOR)


def detect_kind(header: str, sample: Sequence[str], counts: Rows) -> Kind:
    """`sample` holds folded, filled values in proportion to their rows; `counts` the rows of every distinct value."""
    if not sample:
        return Kind.TEXT
    title = set(words(header))
    hints = {kind for kind, hint in _HINTS.items() if not title.isdisjoint(hint.split())}
    if share(sample, r"^\S+@\S+\.\w+>?(?:$|[ ,;|/]+\S+@)|<\S+@\S+>") >= 0.6:
        return Kind.EMAIL
    if share(sample, r"\d") >= 0.7 and (kind := _kind_with_digits(sample, counts, hints)):
        return kind
    if title & _CALLED_REMARKS:
        return Kind.TEXT
    return _kind_in_words(sample, counts, hints, title)


def may_be_no_name(header: str, naming: Naming, counts: Rows) -> bool:
    """Whether a column that passes for names could as well be a category: it repeats, and holds no common name."""
    called_so = not set(_HINTS[Kind.NAME].split()).isdisjoint(words(header))
    return not called_so and naming.people < 0.15 and np.count_nonzero(counts) <= counts.sum() / 3


def share(sample: Sequence[str], pattern: str) -> float:
    search = re.compile(pattern).search
    return sum(search(value[:300]) is not None for value in sample) / len(sample)


def _is_category(counts: Rows) -> bool:
    """A few values, each used many times, cover nearly all rows. The rest may be typing errors."""
    covered = np.cumsum(np.sort(counts)[::-1][:20])
    needed = int(np.searchsorted(covered, 0.8 * counts.sum())) + 1
    return needed <= len(covered) and counts.sum() >= 8 * needed


def _kind_with_digits(sample: Sequence[str], counts: Rows, hints: set[Kind]) -> Kind | None:
    if share(sample, r"\d[.,]\d{3}.* ?[-,; ]\d+[.,]\d{3}|\d°.*\d°") >= 0.6:
        points = places.to_degrees(pa.array(sample, pa.large_string()))
        if pc.not_equal(points, "").true_count >= 0.6 * len(sample):
            return Kind.PLACE
    if Kind.TIME in hints and share(sample, rf"{times.EPOCH}|^\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?$") >= 0.8:
        return Kind.TIME
    timed = {found[0][-5:] for value in sample if (found := _CLOCK.search(value))}
    # Of a list, the first member stands for the rest.
    sample = sample if timed else [_first_member(value) for value in sample]
    values = pa.array(sample, pa.large_string())
    serials = share(sample, r"^\d{5}(?:\.\d+)?$") > 0.5
    if Kind.DATE in hints or not serials:
        iso = dates.to_iso(values, dates.day_is_first(values) is not False)
        possible = pc.match_substring_regex(iso, dates.POSSIBLE).true_count / len(sample)
        decimals = share(sample, r"^\d+[.,]\d+$") > 0.5 and not serials
        if possible >= 0.3 and possible + share(sample, r"^\d{4}$") >= 0.65 and not decimals:
            # Dates that were kept as moments have one time of day, or two where a zone has summer time.
            return Kind.TIME if len(timed) > 2 else Kind.DATE
    if share(sample, r"^[-+(). /\d]{7,22}(?:(?:x|ext\.?) ?\d+)?$") >= 0.8:
        dialled = r"^\+|\(\d+\)|^0\d{9,10}$|^0\d+[-. /]\d[-. \d]{5,}|^\d{3}[-. ]\d{3}[-. ]\d{4}|^1[3-9]\d{9}$"
        if share(sample, dialled) >= 0.25 or Kind.PHONE in hints:
            return Kind.PHONE
    plain = numbers.to_plain(numbers.bare(values), ".")
    if max(len(plain.drop_null()), len(numbers.to_plain(numbers.bare(values), ",").drop_null())) >= 0.85 * len(sample):
        return _kind_of_number(sample, counts, hints)
    # A code has no word in it, not even a shortened one, as "Dorfstr. 8" has.
    if share(sample, rf"^(?!.*(?:^| )[^\W\d]{{4,}}\.?(?: |$))[^ {UNSPACED}]{{1,40}}(?: \S{{1,6}}){{0,4}}$") >= 0.85:
        quantities = share(sample, r"^[\d.,]+ ?(?:[kmc]?[glm]|oz|lbs?|[kmgt]b)$") >= 0.7
        return Kind.TEXT if quantities else Kind.CATEGORY if _is_category(counts) else Kind.CODE
    return None


def _first_member(value: str) -> str:
    """The commas of an address make no list."""
    members = _SEPARATOR.split(value.strip(",;| "))
    return members[0] if share(members, r"^(?!.*[^\W\d]{4}).*\d") == 1 else value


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


def _kind_in_words(sample: Sequence[str], counts: Rows, hints: set[Kind], title: set[str]) -> Kind:
    """What is not clearly an address, a firm, a person or a town is text, which assumes the least."""
    # About two characters of an unspaced script make a word.
    length = float(np.mean([len(value.split()) + len(_UNSPACED.findall(value)) // 3 for value in sample]))
    if length > 14:
        return Kind.TEXT
    if _are_addresses(sample) or (Kind.ADDRESS in hints and length >= 2.5):
        return Kind.ADDRESS
    naming, repeats = Naming.of(sample), np.count_nonzero(counts) < 0.9 * counts.sum()
    # In Korea or Vietnam a few surnames cover nearly everybody.
    if _is_category(counts) and length <= 4 and Kind.NAME not in hints and naming.people < 0.7:
        return Kind.CATEGORY
    if length <= 8 and _are_organisations(sample, Kind.ORGANISATION in hints):
        return Kind.ORGANISATION
    if length > 4.5 or share(sample, r"\S \S+[,;] \S+ \S+,|\S \S+, \S+ \w\w\w|[;\d]") >= 0.2:
        return Kind.TEXT
    if Kind.NAME in hints:
        return Kind.NAME
    if title & _CALLED_A_PLACE or (length <= 2.2 and naming.place > max(0.07 if repeats else 0.2, naming.people / 2)):
        return Kind.ADDRESS
    if share(sample, r"^[a-z]{1,3}$") >= 0.85 and np.count_nonzero(counts) < counts.sum() / 3 and naming.people < 0.7:
        return Kind.CATEGORY
    if Kind.TEXT in hints or share(sample, _SENTENCE) >= 0.15:
        return Kind.TEXT
    if length < 1.5:
        return Kind.NAME if repeats or naming.people >= 0.03 else Kind.TEXT
    titled = share(sample, rf"^(?:{people.TITLE})\b|^\w\.? \w\w|^\S+, \w|^(?:van|von|de) ") >= 0.3
    return Kind.NAME if titled or (naming.people >= 0.3 and naming.given >= 0.3) or naming.people >= 0.6 else Kind.TEXT


def _are_addresses(sample: Sequence[str]) -> bool:
    """A street's name has its type at one end, or a number with it. A title may begin with a year."""
    number = rf"(?!{_YEAR})\d{{1,5}}[a-z]?"
    streets = share(sample, _STREET)
    numbered = share(sample, rf"^{number},? [^\W\d]{{2}}|^[^\d]{{4,40}} {number}(?:$|[.,/])")
    if numbered >= 0.7 or (streets >= 0.2 and share(sample, rf"(?<![a-z\d]){number}(?![a-z\d])") >= 0.7):
        return True
    return streets >= 0.4 and share(sample, rf"\b(?!{_YEAR})\d|^(?!st\b|dr\b)(?:{_STREET})|(?:{_STREET})\.?$") >= 0.4


def _are_organisations(sample: Sequence[str], called_so: bool) -> bool:
    forms, bodies = organisations.legal_forms(), 0
    for value in sample:
        words = value[:200].replace(".", "").replace(",", " ").split()
        formed = len(words) > 1 and (words[-1] in forms or not organisations.CLEAR_FORMS.isdisjoint(words))
        bodies += "v" not in words and (formed or _BODY.search(value[:200]) is not None)
    return bodies >= (0.05 if called_so else 0.25) * len(sample)
