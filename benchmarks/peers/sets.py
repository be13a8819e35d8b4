"""The sets on which peers are compared, and their columns as a peer's user would pair them.

The rule was fixed before any result. For people, organisations, addresses and products, in one file and in two, it
takes the set with most columns, and then most records, of those with up to 10,000 real records and the usual meaning of
"same". To those it adds `historical-50k`, which is Splink's own, `abt-buy` and `dblp-scholar`, on which GoldenMatch
reports, and two sets of citations on which bib-dedupe was developed.
"""

from collections.abc import Callable

import pandas as pd

from corpora.tasks import Task

CITATIONS = ("citations-haematology", "citations-respiratory", "dblp-scholar")
SETS = (
    "authors-sympy",
    "historical-50k",
    "legislators-fec",
    "chicago-childcare",
    "gp-practices",
    "addresses-south",
    "gp-addresses",
    "giftware",
    "abt-buy",
    "amazon-google",
    *CITATIONS,
)

Tables = tuple[pd.DataFrame, pd.DataFrame]


def paired(name: str, task: Task) -> list[pd.DataFrame]:
    """The peers need the same columns in both files. erlink is given the files as they are."""
    if task.b is None:
        return [task.a]
    a, b = _PAIRINGS[name](task.a, task.b) if name in _PAIRINGS else (task.a, task.b)
    shared = [column for column in a if column in b]
    return [a[shared], b[shared]]


def _legislators(a: pd.DataFrame, b: pd.DataFrame) -> Tables:
    names = b["CAND_NAME"].str.title().str.extract(r"(?P<last>[^,]*),?\s*(?P<first>\S*)\s*(?P<middle>\S*)")
    b = b.assign(
        **names,
        state=b["CAND_OFFICE_ST"],
        type=b["CAND_OFFICE"].replace({"H": "rep", "S": "sen"}),
        district=b["CAND_OFFICE_DISTRICT"].str.lstrip("0"),
        party=b["CAND_PTY_AFFILIATION"].replace({"DEM": "Democrat", "REP": "Republican", "IND": "Independent"}),
    )
    return a.assign(district=a["district"].str.lstrip("0")), b


def _practices(a: pd.DataFrame, b: pd.DataFrame) -> Tables:
    lines = b.filter(like="Address Line").apply(lambda row: ", ".join(filter(None, row)), axis=1)
    return a, b.rename(columns={"Name": "name"}).assign(address=lines)


_PAIRINGS: dict[str, Callable[[pd.DataFrame, pd.DataFrame], Tables]] = {
    "legislators-fec": _legislators,
    "gp-practices": _practices,
    "gp-addresses": _practices,
    "amazon-google": lambda a, b: (a.rename(columns={"title": "name"}), b),
}
