"""Which linkages a run over many sources makes, and with what settings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from erl_core.domain.errors import InputError
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.settings.sources import Member
from erl_core.domain.sources import MANY, SMALL, Between, linkages_of, pool_name
from erl_core.intake.pairing.sharing import fields_between

Pool = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Planned:
    between: Between
    settings: Settings
    model: Model | None
    pool: Pool = ()
    """With a pool, the linkage is as that within its first source, but takes the records of all."""

    @property
    def title(self) -> str:
        return f"Among {pool_name(self.pool)}" if self.pool else self.between.title


def planned(
    settings: Settings, sizes: Mapping[str, int], saved: Mapping[Between, Model] | None
) -> tuple[list[Planned], list[str]]:
    """The linkages, and notes on the sources that have none. `saved` models keep their own sides and pools."""
    members = {member.name: member for member in settings.sources or ()}
    if saved is None:
        pools = list(_pools(settings, [one for name, one in members.items() if sizes[name] <= SMALL]))
    else:
        pools = list({pool: None for name in members if (pool := pool_of(name, saved, members))})
    wanted = [(Between(pool[0], pool[0]), pool) for pool in pools]
    for between in linkages_of(sizes, {name for name, member in members.items() if member.unique}):
        if not any({*between} <= {*pool} for pool in pools):
            turned = Between(between.b, between.a)
            wanted.append((turned if turned in (saved or ()) else between, ()))
    plans, notes = [], []
    for between, pool in wanted:
        own, model = _settings_of(settings, members[between.a], members[between.b]), (saved or {}).get(between)
        if not own.fields:
            if not between.one_file:
                notes.append(f"{between.title} have no field in common, and meet only through others.")
        elif saved is not None and not model:
            raise InputError(f"The saved model has no linkage for “{between.title}”. Link afresh, to fit one.")
        else:
            plans.append(Planned(between, own.but(fields=model.settings.fields) if model else own, model, pool))
    return plans, notes


def pool_of(source: str, saved: Mapping[Between, Model], present: Mapping[str, Member]) -> Pool:
    """The sources that were pooled with this one, if any were. They have the very same model."""
    own = saved.get(Between(source, source))
    pool = [between.a for between, model in saved.items() if model is own]
    return tuple(name for name in pool if name in present) if pool[1:] else ()


def _pools(settings: Settings, small: list[Member]) -> Iterator[Pool]:
    """The widest source first, and then those that have most of its fields and none that it lacks."""
    own = {one.name: fields_between(settings.fields, one, one) for one in small}
    left = sorted(small, key=lambda one: (-len(own[one.name]), one.name))
    while len(left) >= MANY:
        first, *others = left
        alike = [one for one in others if fields_between(settings.fields, one, first) == own[one.name]]
        pool = (first.name, *(one.name for one in alike if 2 * len(own[one.name]) > len(own[first.name])))
        if len(pool) >= MANY:
            yield pool
        left = [one for one in others if one.name not in pool]


def _settings_of(settings: Settings, a: Member, b: Member) -> Settings:
    """Rules and the threshold wait until all edges are there."""
    ours, theirs = a.mapping, b.mapping
    ways = (way for one in settings.blocking.same for way in (one, one.but(a=one.b, b=one.a)))
    same = dict.fromkeys(way for way in ways if way.a in ours and way.b in theirs)
    return settings.but(
        sources=None,
        a=Source(),
        b=Source(),
        fields=fields_between(settings.fields, a, b),
        ignore=tuple(name for name in settings.ignore if name in ours | theirs),
        blocking=settings.blocking.but(same=tuple(same)),
        rules=(),
        resolve="best",
        threshold=None,
    )
