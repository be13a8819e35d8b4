"""What the driver settles from a sample and from counts, and the records in standard form as the tasks hold them.

A table of records has `row`, `id`, the `hash` that identical records share, and the fields' columns.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import RDD, Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from erl_core.domain.records import Field, Inputs, Records, at_hand
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Side
from erl_core.engines.spark.files import RECORDS, File
from erl_core.engines.spark.parts import dealt, part_of, parts_of
from erl_core.intake.inputs import make_inputs
from erl_core.intake.pairing.explaining import not_compared
from erl_core.intake.settling import settle
from erl_core.linkage.blocking.default import index
from erl_core.linkage.blocks import concatenate
from erl_core.linkage.pipeline import block_size
from erl_core.linkage.scoring.auto.fitting import sample_size
from erl_core.linkage.scoring.auto.method import field_comparer, usual_k
from erl_core.linkage.terms.census import Commonest, Counted, Tally
from erl_core.linkage.terms.copies import copies_of, sides_of

BYTES_PER_TASK = "spark.erlink.bytesPerTask", "800000000"
LEAST_SAMPLE = 20_000
STANDARDISED_AT_ONCE = 250_000
WORTH_A_TASK = 25_000
MOST_TERMS = 2_000_000
"""For each field, the counts of so many of its commonest values go to the tasks."""

_CELL = "cell "
"""Begins the name of a column of prepared cells."""


@dataclass(frozen=True, eq=False)
class Plan:
    a: File
    b: File
    """With one file, b is a."""
    settings: Settings
    k: int = 0
    parts: int = 1
    """Of A, and of its pairs."""
    shards: int = 1
    """Of B, each with an index of its own."""
    census: Broadcast | None = None
    left_out: tuple[str, ...] = ()
    """Sentences on the columns that are not compared, as the sample shows them."""

    @classmethod
    def of(cls, a: File, b: File, settings: Settings, records: DataFrame) -> "Plan":
        """A random sample of each file pairs the fields, and shows how much room a record takes."""
        size = max(LEAST_SAMPLE, sample_size(max(a.size, b.size)))
        draw = F.xxhash64("row", F.lit(settings.seed))
        drawn = (_in(a) & (F.pmod(draw, F.lit(a.size)) < size)) | (_in(b) & (F.pmod(draw, F.lit(b.size)) < size))
        files = cls(a, b, settings).records(records.filter(drawn).toArrow())
        asked = settings.but(a=a.source, b=settings.b if a is b else b.source)
        settings = settle(*files, asked)
        sample = make_inputs(*files, settings)
        k = block_size(settings, usual_k(settings), a is b)

        room = max(int(records.sparkSession.conf.get(*BYTES_PER_TASK)), 1)
        outcomes = field_comparer(settings).compare(sample, concatenate([]))
        pair = sum(kind.itemsize for kind in outcomes.dtypes) + _bytes(sample.b.values) / len(sample.b)
        busy = min(records.sparkSession.sparkContext.defaultParallelism, a.size // WORTH_A_TASK)
        record = _bytes([sample.b.values, *map(vars, index(sample))]) / len(sample.b)
        # Comparing takes several times the room of its result.
        parts, shards = max(ceil(4 * a.size * k * pair / room), busy), ceil(b.size * record / room)
        return cls(a, b, settings, k, parts, shards, left_out=tuple(not_compared(*files, settings, asked)))

    @property
    def one_file(self) -> bool:
        return self.a is self.b

    def records(self, table: pa.Table) -> tuple[Records, Records]:
        a = self.a.records(table)[0]
        return a, a if self.one_file else self.b.records(table)[0]

    def standardised(self, records: DataFrame, file: File) -> RDD:
        """A file's tables of records. Each is a random share of it, so that all read dates and numbers alike."""
        side: Side = "a" if file is self.a else "b"
        ends: tuple[Side, ...] = ("a", "b") if self.one_file else (side,)

        def standard(table: pa.Table) -> pd.DataFrame:
            inputs = make_inputs(*self.records(table), self.settings)
            own, copies = getattr(inputs, side), sides_of(inputs)[side == "b"]
            columns = {"row": np.sort(table["row"]), "id": own.ids, "hash": copies.hashes[copies.record]}
            for place, f in enumerate(inputs.fields):
                for end in ends:
                    for name, column in zip(self._names(place, end), getattr(f, end), strict=True):
                        columns[name] = column.categories.take(column.codes)
            # Rules read cells, and so does the count of B's namesakes.
            cells = own.values if side == "b" else own.values.filter(self._ruled)
            return pd.DataFrame(columns).join(cells.reset_index(drop=True).add_prefix(_CELL))

        return parts_of(records.filter(_in(file)).repartition(ceil(file.size / STANDARDISED_AT_ONCE), "row"), standard)

    def narrow(self, table: pd.DataFrame) -> pd.DataFrame:
        """Without the cells that no rule reads."""
        return table[[name for name in table if not name.startswith(_CELL) or name.removeprefix(_CELL) in self._ruled]]

    def inputs(self, a: pd.DataFrame | None, b: pd.DataFrame | None) -> Inputs:
        """Of tables of records. The same table twice is one file, and None stands for no records."""

        def records(file: File, table: pd.DataFrame | None) -> Records:
            none = file.records(RECORDS.empty_table())[0]
            if table is None:
                return none
            cells = table[[name for name in table if name.startswith(_CELL)]].reset_index(drop=True)
            cells = cells.rename(columns=lambda name: name.removeprefix(_CELL))
            read = (self.settings.a if file is self.a else self.settings.b).read
            return replace(none, ids=pd.Index(table["id"]), values=cells, original=cells, read=read)

        def columns(table: pd.DataFrame | None, names: list[str]) -> tuple[pd.Categorical, ...]:
            found = (pd.Series([], dtype="str") if table is None else table[name] for name in names)
            return tuple(pd.Categorical.from_codes(*pd.factorize(column), validate=False) for column in found)

        fields = []
        for place, pair in enumerate(self.settings.fields):
            left, right = self._names(place, "a"), self._names(place, "b")
            own = columns(a, left)
            fields.append(Field(pair, own, own if a is b and left == right else columns(b, right)))
        first = records(self.a, a)
        census = at_hand if self.census is None else self.census.value
        return Inputs(first, first if a is b else records(self.b, b), tuple(fields), census)

    def counted(self, a: RDD, b: RDD, ask: Callable[[Inputs], object]) -> "Plan":
        """With the whole files' counts of all that `ask` wants to know, beside those that it has."""

        def tally(left: pd.DataFrame | None, right: pd.DataFrame | None) -> pd.DataFrame:
            ask(replace(copies_of(self.inputs(left, right)).distinct, census=(heard := Tally())))
            return pd.concat(  # Term 0 stands for the total.
                pd.DataFrame({"term": np.append(terms, np.uint64(0)), "count": np.append(counts, total)}).assign(
                    subject=pd.Categorical([subject], list(heard.asked)).repeat(len(terms) + 1)
                )
                for subject, (terms, counts, total) in heard.asked.items()
            )

        tallies = a.map(lambda table: tally(table, table if self.one_file else None))
        if not self.one_file:
            tallies = tallies.union(b.map(lambda table: tally(None, self.narrow(table))))
        shares = dealt(tallies, self.parts, lambda table: part_of(table["term"], self.parts))
        found = shares.map(partial(_commonest, ceil(MOST_TERMS / self.parts))).collect()
        subjects = {} if self.census is None else dict(self.census.value.subjects)
        for subject in found[0]:
            terms, counts, otherwise = zip(*(share[subject] for share in found if subject in share), strict=True)
            listed, known = np.concatenate(terms), np.concatenate(counts)
            subjects[subject] = Commonest(listed[1:], known[1:].astype(np.int32), int(known[0]), max(otherwise))
        return replace(self, census=a.context.broadcast(Counted(subjects)))

    def _names(self, place: int, side: Side) -> list[str]:
        pair = self.settings.fields[place]
        side = "a" if self.one_file and pair.a == pair.b else side
        return [f"{side} {place} {n}" for n in range(len(pair.parts(side)))]

    @property
    def _ruled(self) -> list[str]:
        return sorted({*self.settings.tested_columns("a"), *self.settings.tested_columns("b")})


def _in(file: File) -> F.Column:
    return F.col("row").between(file.rows.start, file.rows.stop - 1)


def _bytes(value: pd.DataFrame | np.ndarray | dict | Iterable | float) -> int:
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage().sum())
    if isinstance(value, dict | list):
        return sum(map(_bytes, value.values() if isinstance(value, dict) else value))
    return np.asarray(value).nbytes


def _commonest(most: int, tallies: pd.DataFrame) -> dict[str, tuple[np.ndarray, np.ndarray, int]]:
    """For each subject, its commonest terms in order, their counts, and the count of any other."""
    result = {}
    for subject, table in tallies.groupby("subject", observed=True):
        counts = table.groupby("term")["count"].sum()
        counts, otherwise = counts[(counts > 1) | (counts.index == 0)], 1
        if len(counts) > most:
            counts = counts.nlargest(most).sort_index()
            otherwise = max(counts.min() // 2, 1)
        result[str(subject)] = counts.index.to_numpy(), counts.to_numpy(), otherwise
    return result
