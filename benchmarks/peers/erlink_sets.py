"""erlink as the peers are run: default settings and no labels, with weights that saw nothing of the set's origin."""

import sys
from pathlib import Path

from benchmarks import priors
from benchmarks.corpus import linked
from corpora.tasks import Task


def main(folder: Path, out: Path) -> None:
    with priors.without(folder.name):
        run = linked(Task.read(folder))
    cases = run.cases
    if run.one_file:
        cases = cases.assign(b_id=cases.groupby("cluster_id")["a_id"].transform("first"))
    cases[cases["b_id"] != ""].assign(score=1.0).to_csv(out, columns=["a_id", "b_id", "score"], index=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
