"""The names of firms and other bodies, with one spelling of each legal form and common abbreviation."""

import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from cleanco.termdata import terms_by_country, terms_by_type

from erl_core.intake.values.text import fold_sound
from erl_core.intake.values.words import by_word, on_every_core, replaced, respelt, slips, spellings, where_found

TRADING_AS = "dba"
CLEAR_FORMS = {"ltd", "inc", "corp", "llc", "llp", "plc", "pty", "pvt", "pte", "bhd", "gmbh", "sarl", "srl", "ltda"}
CLEAR_FORMS |= {"bv", "nv", "oy", "oyj", "kft", "sro", "spzoo", "sdn", "tbk"}
"""Legal forms that are no word in any common language, so that what follows them is no part of the name."""
LEADING_FORMS = {"ooo", "оао", "зао", "пао", "ао", "тов", "pt", "cv", "uab", "sia", "sarl", "sas", "kk", "oy"}
TRADES = spellings(
    """services svcs svc srvcs servs; management mgmt mgt; manufacturing mfg manuf; international intl internat;
    holdings hldgs hldg holding hldngs; group grp groupe gruppe groep grupo gruppo;
    technology tech technologies; communications comms; systems sys;
    engineering engg engrg eng; association assn; associates assocs; brothers bros; department dept; national natl;
    university univ; institute inst; laboratories labs; industries inds; electric elec; cooperative coop; centre center
    ctr; hospital hosp; government govt; insurance ins; investments invts; development dev devt; construction constr;
    distribution distrib; equipment equip; products prods; properties props; solutions solns; transport transp;
    marketing mktg; financial finl; pharmaceuticals pharma; enterprises ents; partners ptnrs; authority auth;
    environmental envtl; maintenance maint; consulting; finance; trading; capital; energy; retail; leasing; trust"""
)
_SPELLINGS = TRADES | spellings(
    """and und et; ltd limited; inc incorporated; corp corporation corpn; co company cie cia; pty proprietary;
    ag aktiengesellschaft; ab aktiebolag; ltda limitada; bhd berhad; st saint; mt mount; dba aka fka; ooo ооо;
    2 ii; 3 iii; 4 iv; 7 vii; 8 viii"""
)
_PHRASES = {
    "public (?:ltd|limited) co": "plc",
    "ltd liability co": "llc",
    "ltd liability partnership": "llp",
    "ltd partnership": "lp",
    "private ltd": "pvt ltd",
    "gesellschaft mit beschrankter haftung|ges mbh": "gmbh",
    "societe anonyme|sociedade? anonima": "sa",
    "societe a responsabilite limitee": "sarl",
    "sociedad ltda": "sl",
    "s de r ?l": "srl",
    "societa per azioni": "spa",
    "besloten vennootschap": "bv",
    "sp z ?o ?o|spolka z ?o ?o": "spzoo",
    "trading as|doing business as|(?:also|formerly) known as": TRADING_AS,
    "united kingdom": "uk",
    "co op": "cooperative",
}


@on_every_core
def standard_organisations(values: pa.Array) -> pa.Array:
    """As in "smith and sons holdings ltd". No word is dropped but "the"."""
    names = by_word(values, lambda words: respelt(_unpunctuated(words), _spellings()))
    names = where_found(names, rf"\b(?:{'|'.join(_PHRASES)}|[a-z] [a-z]|the)\b", _phrases_respelt)
    return pc.if_else(pc.equal(names, ""), values, names)


@cache
def legal_forms() -> frozenset[str]:
    """The legal forms of some sixty countries that are one word once their stops are gone."""
    terms = [term for table in (terms_by_type, terms_by_country) for terms in table.values() for term in terms]
    words = _unpunctuated(pa.array(map(fold_sound, terms), pa.large_string())).to_pylist()
    # Some are also words that tell one firm from another.
    forms = {_SPELLINGS.get(word, word) for word in words if re.fullmatch(r"\w+", word)}
    return frozenset(forms - {"uk", "and", "private", "etat", *TRADES.values()}) | CLEAR_FORMS | LEADING_FORMS


@cache
def _spellings() -> dict[str, str]:
    """A long word that is respelt takes its typing errors with it, which would else be far from the new spelling."""
    long = ["limited", "company", *(old for old, new in _SPELLINGS.items() if old != new and len(old) > 9)]
    mistyped = {slip: _SPELLINGS[word] for word in long for slip in slips(word) - {"limiter", "limites"}}
    return mistyped | _SPELLINGS


def _unpunctuated(words: pa.Array) -> pa.Array:
    return replaced(
        words,
        (r"^\(?(?:t/as?|d/b/a|[af]/k/a)\b", TRADING_AS),
        (r"株式会社|\(株\)|주식회사|\(주\)", " kk "),
        (r"(?:股份)?有限(?:责任|責任)?公司", " ltd "),
        (r"^([aikp])/s\b", r"\1s"),
        (r"(\pL{3})\.|\.(\pL{3})|(\d)\.(\d)", r"\1\3 \2\4"),
        (r"['`´.]", ""),
        (r"&|^\+$", " and "),
        (r"[^\pL\pN\pM+]+", " "),
    )


def _phrases_respelt(names: pa.Array) -> pa.Array:
    phrases = ((rf"\b(?:{old})\b", new) for old, new in _PHRASES.items())
    initials = ((r"\b([a-z]) ([a-z]) ([a-z])\b", r"\1\2\3"), (r"\b([a-z]) ([a-z])\b", r"\1\2"))
    return replaced(names, *phrases, *initials, ("^the | the$", ""))
