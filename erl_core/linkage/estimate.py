"""Roughly how long a run takes and how much memory it needs, from the sizes of its files and a few of their rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from erl_core.domain import memory
from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.sources import MANY, SMALL
from erl_core.domain.threads import cores
from erl_core.linkage.comparison.texts import are_worded
from erl_core.linkage.pipeline import block_size
from erl_core.linkage.scoring.auto.fitting import SAMPLED_CASES
from erl_core.linkage.scoring.auto.method import usual_k
from erl_core.linkage.scoring.published.methods import K
from erl_core.linkage.terms.bags import LONGEST


class Estimate(NamedTuple):
    seconds: float
    megabytes: float


COSTS = {
    "start": Estimate(1.4, 280),
    "cell": Estimate(4.6e-7, 1.7e-5),
    "character": Estimate(2.6e-7, 5.8e-6),
    "value": Estimate(3.2e-7, 3.3e-5),
    "character in terms": Estimate(9.8e-8, 3.2e-6),
    "pair of values": Estimate(8.2e-8, 7.5e-6),
    "pair of texts": Estimate(3.7e-6, 0.00045),
    "sampled value": Estimate(4.9e-7, 6.4e-5),
}
"""Of each unit of work, on one core. `python -m benchmarks paths --parts estimate` fits them on generated files."""
LINKAGE = Estimate(0.1, 0)
TORCH = Estimate(10, 700)
EMBEDDED_VALUE = Estimate(6e-3, 2e-3)
CROSS_ENCODED_PAIR = Estimate(3e-2, 0)
PARALLEL = 0.7
"""The share of the work that spreads over the cores."""
OVER = 1.3
"""An estimate may be too high, so a run is refused only when it is so many times what there is."""
ALWAYS_FITS = 500
STRETCHES, STRETCH = 4, 16


@dataclass(frozen=True)
class Shape:
    """A file, as far as the cost of linking it goes."""

    rows: float
    lengths: Mapping[str, float]
    """The mean number of characters in each column."""

    @classmethod
    def of_sample(cls, rows: int, sample: Sequence[Mapping[str, str]]) -> Self:
        names = sample[0] if sample else ()
        return cls(rows, {name: sum(len(record[name]) for record in sample) / len(sample) for name in names})

    @classmethod
    def of(cls, records: Records) -> Self:
        rows = records.values.iloc[sampled_rows(len(records))].to_numpy(object)
        return cls.of_sample(len(records), [dict(zip(records.values, row, strict=True)) for row in rows])

    def read(self, pair: FieldPair, names: Sequence[str]) -> float:
        """The characters of a field that are cut into terms."""
        return min(sum(self.lengths.get(name, 0) for name in names), pair.longest or LONGEST)


def sampled_rows(rows: int) -> list[int]:
    """A few stretches, since a stored file is read a large block at a time."""
    starts = range(0, rows, max(rows // STRETCHES + 1, STRETCH))
    return [row for start in starts for row in range(start, min(start + STRETCH, rows))]


def estimate(a: Shape, b: Shape | None, settings: Settings) -> Estimate:
    """With one file, or the table of many sources, b is None. Cached embeddings make a run quicker."""
    if not settings.sources:
        return _of_linkage(a, b, settings)
    count = len(settings.sources)
    each = replace(a, rows=a.rows / count)
    if count >= MANY and each.rows <= SMALL:
        return _of_linkage(a, None, settings)
    linkages = [_of_linkage(each, each, settings)] * (count * (count - 1) // 2)
    linkages += [_of_linkage(each, None, settings)] * sum(not one.unique for one in settings.sources)
    start, table = _total({"start": 1}), _total(_reading(a))
    seconds = start.seconds + table.seconds + sum(one.seconds - start.seconds + LINKAGE.seconds for one in linkages)
    return Estimate(seconds, table.megabytes + max((one.megabytes for one in linkages), default=start.megabytes))


def require_memory(a: Records, b: Records | None, settings: Settings) -> None:
    """Refuse a run that would exhaust the memory after much work, and might take other programs with it."""
    needed = estimate(Shape.of(a), None if b is None else Shape.of(b), settings).megabytes
    if needed > ALWAYS_FITS and needed > OVER * (usable := memory.usable_megabytes()):
        raise InputError(
            f"This run needs about {needed / 1000:.1f} GB of memory, and can have {usable / 1000:.1f} GB. Close other "
            "programs, compare fewer fields, ask for fewer candidates (k) or use the Spark engine. To try anyway, set "
            f"{memory.GIVEN} to a higher number."
        )


def work(a: Shape, b: Shape | None, settings: Settings) -> dict[str, float]:
    """How many of each unit of `COSTS` one linkage takes. The settings list their fields."""
    fields, k = settings.fields, _k(settings, b is None)
    texts = sum(are_worded([pair.kind for pair in fields]))
    read_a, read_b = sum(a.read(pair, pair.a) for pair in fields), sum((b or a).read(pair, pair.b) for pair in fields)
    return _reading(a, *([b] if b else [])) | {
        "start": 1,
        "value": (a.rows + (b.rows if b else 0)) * len(fields),
        "character in terms": a.rows * read_a + (b.rows if b else a.rows) * read_b if texts else 0,
        "pair of values": a.rows * k * (len(fields) + 2),
        "pair of texts": a.rows * k * (texts + 1) if texts else 0,
        "sampled value": min(a.rows, SAMPLED_CASES) * k * (len(fields) + 4 * texts),
    }


def _reading(*files: Shape) -> dict[str, float]:
    cells = sum(file.rows * len(file.lengths) for file in files)
    return {"cell": cells, "character": sum(file.rows * sum(file.lengths.values()) for file in files)}


def _k(settings: Settings, one_file: bool) -> int:
    return block_size(settings, K if settings.traits.tuning == "published" else usual_k(settings), one_file)


def _of_linkage(a: Shape, b: Shape | None, settings: Settings) -> Estimate:
    embedded = sum(field.embed or settings.traits.comparison == "cosine" for field in settings.fields)
    embedded = max(embedded, settings.traits.embeds or settings.blocking.by in ("embeddings", "both"))
    neural = {
        TORCH: embedded > 0,
        EMBEDDED_VALUE: (a.rows + (b.rows if b else 0)) * embedded,
        CROSS_ENCODED_PAIR: a.rows * _k(settings, b is None) * settings.traits.reads_pairs,
    }
    return _total(work(a, b, settings), *neural.items())


def _total(units: Mapping[str, float], *more: tuple[Estimate, float]) -> Estimate:
    costs = [*((COSTS[unit], times) for unit, times in units.items()), *more]
    seconds = sum(cost.seconds * times for cost, times in costs) * (1 - PARALLEL + PARALLEL / cores())
    return Estimate(seconds, sum(cost.megabytes * times for cost, times in costs))
