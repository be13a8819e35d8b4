"""Which addresses are the same home. A neighbour's address is as like as any, so the door must be the very same."""

import numpy as np
import pandas as pd

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Mask, Pairs, Rows
from erl_core.entities.components import components
from erl_core.intake.values.standard import Coded
from erl_core.linkage.comparison.levels import levels
from erl_core.linkage.comparison.levels.two import Level
from erl_core.linkage.comparison.nicknames import BUILT_IN
from erl_core.linkage.terms.values import Vocabulary

_DOOR = r"\d{1,4}[a-z]?|[a-z]"
_KEY_WORDS, _LARGEST_BLOCK = 2, 50
_ESTABLISHED = 3
"""A word that is written at so many doors is no slip: Hill Road and Mill Road are two roads."""


def homes(lines: Coded, postcodes: Coded) -> tuple[Rows, Mask]:
    """For each record, the number of its home, and whether its address has a door. Both are in standard form.

    An address that lacks a part, such as its postcode, joins the fuller one only if there is just one.
    """
    codes, distinct = pd.factorize(Pairs(lines.codes, postcodes.codes).keys, sort=True)
    parts = Pairs.from_keys(distinct)
    line = pd.Series(lines.categories[parts.a])
    words = line.str.split(" ").explode().astype("str").loc[lambda found: found != ""]
    is_door = words.str.fullmatch(_DOOR)
    doors = (words[is_door].sort_values() + " ").groupby(level=0).sum().reindex(line.index, fill_value="")
    has_door = doors.str.contains(r"\d").to_numpy()
    names = words[~is_door].rename("word").rename_axis("address").reset_index().drop_duplicates()
    names = names.assign(door=pd.factorize(doors)[0][names["address"]])[has_door[names["address"]]]
    names["doors"] = names.groupby("word")["door"].transform("nunique")

    pairs = _candidates(names)
    a, b = pairs.a, pairs.b
    level = levels(Kind.ADDRESS, Vocabulary(lines.values), parts.a[a], parts.a[b], BUILT_IN)
    zip_level = levels(Kind.CODE, Vocabulary(postcodes.values), parts.b[a], parts.b[b], BUILT_IN)
    (own_a, sure_a), (own_b, sure_b) = _own_words(names, a, b), _own_words(names, b, a)
    same_zip = zip_level == Level.EXACT
    fits = (level >= Level.CLOSE) & (same_zip | (zip_level == Level.BLANK) | (zip_level >= Level.PARTIAL))
    fits &= ~(sure_a & sure_b)
    # Which of the two lacks something that the other has.
    lacks_a = ((own_b > own_a) & ~same_zip) | ((parts.b[a] == 0) & (parts.b[b] != 0))
    lacks_b = ((own_a > own_b) & ~same_zip) | ((parts.b[b] == 0) & (parts.b[a] != 0))
    short = np.concatenate([a[fits & lacks_a], b[fits & lacks_b]])
    full = np.concatenate([b[fits & lacks_a], a[fits & lacks_b]])
    whole = pairs[fits & ~lacks_a & ~lacks_b]
    home = components(len(line), whole)
    fuller = pd.DataFrame({"short": home[short], "full": home[full]}).drop_duplicates().query("short != full")
    fullest = fuller[~fuller["full"].isin(fuller["short"])].drop_duplicates("short", keep=False)
    target = np.arange(len(line))
    target[fullest["short"]] = fullest["full"]
    return target[home][codes], has_door[codes]


def _candidates(names: pd.DataFrame) -> Pairs:
    """Addresses with the same door, of which one has one of the other's rarest words."""
    sharing = names.groupby(["door", "word"])["address"].transform("size")
    shared = names[(sharing > 1) & (sharing <= _LARGEST_BLOCK)]
    rarest = shared.sort_values(["doors", "word"]).groupby("address").head(_KEY_WORDS)
    ends = rarest.merge(shared, on=["door", "word"])[["address_x", "address_y"]].to_numpy()
    ends = np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1)
    return Pairs.from_keys(np.unique(Pairs(ends[:, 0], ends[:, 1]).keys))


def _own_words(names: pd.DataFrame, one: Rows, other: Rows) -> tuple[Rows, Mask]:
    """For each pair: how many words the one has and the other lacks, and whether any of them is established."""
    held = pd.DataFrame({"pair": np.arange(len(one)), "address": one, "other": other}).merge(names, on="address")
    known = pd.MultiIndex.from_frame(names[["address", "word"]])
    own = held[~pd.MultiIndex.from_frame(held[["other", "word"]]).isin(known)]
    established = own["pair"][own["doors"] >= _ESTABLISHED]
    return np.bincount(own["pair"], minlength=len(one)), np.bincount(established, minlength=len(one)) > 0
