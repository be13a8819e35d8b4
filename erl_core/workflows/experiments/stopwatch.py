"""Run times that do not depend on which trial came first."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any, cast

from erl_core.domain.stages import Encoders, Floats, Progress, silent


class Stopwatch:
    """Trials share the encoders' caches. A trial that reuses an output is charged the time that it first took."""

    def __init__(self) -> None:
        self._costs: dict[int, float] = {}
        self.restart()

    def restart(self) -> None:
        self._start, self._paid = perf_counter(), set[int]()

    def charge(self, seconds: float) -> None:
        self._start -= seconds

    @property
    def seconds(self) -> float:
        return perf_counter() - self._start

    def watching(self, encoders: Encoders, bi_model: str = "", cross_model: str = "") -> Encoders:
        bi, cross = _Watched(encoders.bi, bi_model, self), _Watched(encoders.cross, cross_model, self)
        return Encoders(cast(Any, bi), cast(Any, cross))

    def outputs(self, inputs: Iterable[Hashable], compute: Callable[[], Floats]) -> Floats:
        unpaid = set(map(hash, inputs)) - self._paid
        start = perf_counter()
        result = compute()
        spent, new = perf_counter() - start, unpaid - self._costs.keys()
        self.charge(sum(self._costs[key] for key in unpaid - new))
        self._costs |= dict.fromkeys(new, spent / max(len(new), 1))
        self._paid |= unpaid
        return result


@dataclass(frozen=True)
class _Watched:
    encoder: Any
    model: str
    stopwatch: Stopwatch

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Floats:
        inputs = ((self.model, text) for text in texts)
        return self.stopwatch.outputs(inputs, lambda: self.encoder.embed(texts, progress))

    def predict(self, left: Sequence[str], right: Sequence[str], progress: Progress = silent) -> Floats:
        inputs = ((self.model, *texts) for texts in zip(left, right, strict=True))
        return self.stopwatch.outputs(inputs, lambda: self.encoder.predict(left, right, progress))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.encoder, name)
