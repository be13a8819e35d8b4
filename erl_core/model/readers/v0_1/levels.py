"""The levels of agreement of 0.1.0. They must not change, since its models hold a weight for each."""

from collections.abc import Callable
from functools import cache

import jellyfish
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.distance import JaroWinkler, Postfix

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Mask, Pairs, Rows
from erl_core.intake.values.text import fold
from erl_core.linkage.comparison.levels import as_numbers, day_and_month_in_any_order
from erl_core.linkage.comparison.levels.phrases import categories, phrases
from erl_core.linkage.comparison.levels.two import Level, Tests, Two, words_in_any_order
from erl_core.linkage.comparison.nicknames import Nicknames
from erl_core.linkage.terms.cutting import Hashes, hashed
from erl_core.linkage.terms.values import Vocabulary

_GROUPS = """
abigail abby gail; albert al bert bertie; alexander alex alec sandy sasha; alexandra alex sandra sasha; alfred alf
alfie fred; amanda mandy; andrew andy drew; ann anne anna annie nancy; anthony tony; arthur art artie; barbara barb
babs; benjamin ben benny; catherine katherine kathryn kathleen cathy kathy kate katie kitty; charles charlie chuck
chas; charlotte lottie; christine christina chris tina; christopher chris kit; cynthia cindy; daniel dan danny; david
dave davy; deborah debra deb debbie; donald don donnie; dorothy dot dolly; douglas doug; edward ed eddie ted ned;
eleanor ellen ellie nell nora; elizabeth liz lizzie beth betty betsy eliza libby; eugene gene; florence flo; frances
fran fanny; francis frank; frederick fred freddie; geoffrey jeffrey geoff jeff; gerald gerry jerry; gregory greg;
harold hal harry; helen nell; henry harry hank; herbert herb bert; isabel isabella bella izzy; jacob jake; jacqueline
jackie; james jim jimmy jamie; jennifer jen jenny; jessica jess jessie; john jack johnny; jonathan jon; joseph joe
joey; josephine jo josie; joshua josh; judith judy; kenneth ken kenny; lawrence laurence larry laurie; leonard len
lenny leo; margaret maggie meg peggy marge madge; martha marty mattie; mary molly polly mae; matthew matt; michael
mike mick mickey; nathaniel nathan nat nate; nicholas nick nicky; oliver ollie; pamela pam; patricia pat patty trish;
patrick pat paddy; peter pete; philip phillip phil; raymond ray; rebecca becky becca; richard dick rick rich richie;
robert bob bobby rob robbie bert; ronald ron ronnie; samantha sam; samuel sam sammy; sarah sara sally; stephen steven
steve; susan sue susie; theodore theo ted; theresa teresa terry tess; thomas tom tommy; timothy tim; victoria vicky
tori; vincent vince; virginia ginny; walter walt wally; william bill billy will willie liam; zachary zach
"""
NICKNAMES = Nicknames(tuple(group.split()) for group in _GROUPS.split(";"))


def levels(kind: Kind, vocabulary: Vocabulary, a: Rows, b: Rows, nicknames: Nicknames) -> Rows:
    result = np.select([(a == 0) | (b == 0), a == b], [Level.BLANK, Level.EXACT], Level.DIFFERENT).astype(np.int8)
    open_ = np.flatnonzero(result == Level.DIFFERENT)
    if kind in (Kind.NAME, Kind.ADDRESS, Kind.CATEGORY):
        two = Two(vocabulary, Pairs(a[open_], b[open_]), nicknames)
        open_ = open_[two.share_letters | (kind is Kind.NAME and _nicknamed(two))]
    if len(open_):
        which, distinct = pd.factorize(Pairs(a[open_], b[open_]).keys)
        tests = _TESTS[kind](Two(vocabulary, Pairs.from_keys(distinct), nicknames))
        result[open_] = np.select(list(tests.values()), list(tests), Level.DIFFERENT)[which]
    return result


def _names(two: Two) -> Tests:
    likeness = two.measure(JaroWinkler.similarity)
    several_words = np.logical_or(*two.both(two.vocabulary.derived(_has_space)))
    within = np.zeros(len(likeness), bool)
    if several_words.any():
        within[several_words] = two[several_words].measure(fuzz.token_set_ratio) >= 90
    return {
        Level.ONE_EDIT: (two.edits == 1) & (two.shorter > 1),
        Level.VARIANT: two.same(words_in_any_order) | _nicknamed(two),
        Level.CLOSE: (two.shorter > 2) & ((likeness >= 0.88) | (two.same(_sound) & (likeness >= 0.7))),
        Level.PARTIAL: (two.common_start >= two.shorter) | within | (two.same(_initials) & several_words),
        Level.SIMILAR: likeness >= 0.78,
    }


def _dates(two: Two) -> Tests:
    same_year = two.common_start >= 4
    year_alone = np.logical_or(*two.both(two.vocabulary.derived(_first_of_january)))
    return {
        Level.VARIANT: two.same(day_and_month_in_any_order),
        Level.ONE_EDIT: two.edits == 1,
        Level.PARTIAL: same_year & (year_alone | (two.common_start >= two.shorter)),
        Level.CLOSE: two.edits == 2,
        Level.SIMILAR: same_year,
    }


def _codes(two: Two) -> Tests:
    at_an_end = np.maximum(two.common_start, two.measure(Postfix.similarity))
    return {
        Level.ONE_EDIT: two.edits == 1,
        Level.PARTIAL: (at_an_end >= two.shorter) & (two.shorter >= 3),
        Level.CLOSE: (two.edits == 2) & (two.shorter >= 6),
        Level.SIMILAR: (two.common_start >= 3) & (2 * two.common_start >= two.shorter),
    }


def _emails(two: Two) -> Tests:
    return {Level.ONE_EDIT: two.edits == 1, Level.VARIANT: two.same(_mailbox), Level.CLOSE: two.edits == 2}


def _numbers(two: Two) -> Tests:
    a, b = two.both(two.vocabulary.derived(as_numbers))
    apart = np.abs(a - b) / np.maximum(np.maximum(np.abs(a), np.abs(b)), 1e-300)
    return {Level.ONE_EDIT: two.edits == 1, Level.CLOSE: apart <= 0.1, Level.SIMILAR: apart <= 0.35}


_TESTS: dict[Kind, Callable[[Two], Tests]] = {
    Kind.NAME: _names,
    Kind.DATE: _dates,
    Kind.CODE: _codes,
    Kind.PHONE: _codes,
    Kind.EMAIL: _emails,
    Kind.NUMBER: _numbers,
    Kind.CATEGORY: categories,
    Kind.ADDRESS: phrases,
    Kind.TEXT: phrases,
}


def _nicknamed(two: Two) -> Mask:
    place_of, related = _nickname_table(two.nicknames)
    return related[two.both(two.vocabulary.derived(place_of))]


@cache
def _nickname_table(nicknames: Nicknames) -> tuple[Callable[[pa.Array], Rows], Mask]:
    """A function that gives each value's place in the list, and which places share a group. The last is for none."""
    groups = [fold(pa.array(group, pa.large_string())).to_pylist() for group in nicknames]
    names = sorted({name for group in groups for name in group})
    related = np.zeros((len(names) + 1,) * 2, bool)
    for group in groups:
        related[np.ix_(*[np.searchsorted(names, group)] * 2)] = True
    return lambda texts: pc.index_in(texts, pa.array(names, texts.type)).fill_null(-1).to_numpy(), related


def _has_space(texts: pa.Array) -> Mask:
    return np.asarray(pc.match_substring(texts, " "))


def _first_of_january(dates: pa.Array) -> Mask:
    return np.asarray(pc.ends_with(dates, "0101"))


def _initials(names: pa.Array) -> Hashes:
    return hashed(pc.replace_substring_regex(names, r"^(.).* ", r"\1 "))


def _sound(names: pa.Array) -> Rows:
    return pd.factorize(np.array(["", *map(jellyfish.metaphone, names.to_pylist())], object))[0][1:]


def _mailbox(emails: pa.Array) -> Hashes:
    return hashed(pc.replace_substring_regex(emails, r"[+@].*|\.", ""))
