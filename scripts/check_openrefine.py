"""Has Debian's OpenRefine reconcile 100 names against a project, and fetch a column. All runs on loopback.

apt-get install openrefine
python -m scripts.check_openrefine
"""

import csv
import io
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

import pandas as pd
import psutil

from erl_core.intake.example import people
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.screens.routes import RECONCILE
from erl_core.workspace.lookup.services.tokens import make_token
from tests.harness.projects import make_project
from tests.harness.server import Server, free_port, until

NAMES, ENOUGH = 100, 90
PROPERTIES = ("date_of_birth", "street", "town", "postcode")
EVERY_ROW = {"facets": [], "mode": "row-based"}


class OpenRefine:
    def __init__(self) -> None:
        self.port, self.project = free_port(), ""

    def request(self, command: str, body: bytes | None = None, kind: str = "") -> tuple[str, bytes]:
        """The address that the reply leads to, and its body."""
        token = "" if body is None else json.loads(self.request("get-csrf-token")[1])["token"]
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        path = f"/command/core/{command}?{urlencode({'project': self.project, 'csrf_token': token})}"
        connection.request("GET" if body is None else "POST", path, body, {"Content-Type": kind} if kind else {})
        response = connection.getresponse()
        return response.headers.get("Location", ""), response.read()

    def post(self, command: str, **form: Any) -> bytes:
        fields = {name: value if isinstance(value, str) else json.dumps(value) for name, value in form.items()}
        return self.request(command, urlencode(fields).encode(), "application/x-www-form-urlencoded")[1]

    def is_ready(self) -> bool:
        with suppress(OSError, ValueError):
            return "token" in json.loads(self.request("get-csrf-token")[1])
        return False

    def upload(self, table: pd.DataFrame) -> None:
        head = '--part\r\nContent-Disposition: form-data; name="project-file"; filename="names.csv"\r\n\r\n'
        body = f"{head}{table.to_csv(index=False)}\r\n--part--\r\n".encode()
        address = self.request("create-project-from-upload", body, "multipart/form-data; boundary=part")[0]
        self.project = parse_qs(urlsplit(address).query)["project"][0]

    def apply(self, operation: str, **options: Any) -> None:
        steps = [{"op": f"core/{operation}", "engineConfig": EVERY_ROW, **options}]
        if (reply := json.loads(self.post("apply-operations", operations=steps)))["code"] == "error":
            sys.exit(f"OpenRefine refused {operation}: {reply['message']}")
        until(lambda: not json.loads(self.request("get-processes")[1])["processes"], operation, 300)

    def table(self) -> pd.DataFrame:
        text = self.post("export-rows", format="csv", engine=EVERY_ROW).decode()
        return pd.DataFrame(csv.DictReader(io.StringIO(text)))


@contextmanager
def openrefine(folder: Path) -> Iterator[OpenRefine]:
    refine = OpenRefine()
    command = ["openrefine", "-i", "127.0.0.1", "-p", str(refine.port), "-d", str(folder), "-x", "refine.headless=true"]
    with (folder.parent / "openrefine.log").open("w") as log:
        process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        until(lambda: refine.is_ready() or process.poll() is not None, "OpenRefine", 300)
        if process.poll() is not None:
            sys.exit((folder.parent / "openrefine.log").read_text())
        yield refine
    finally:
        with suppress(psutil.NoSuchProcess):
            for started in [*process.children(recursive=True), process]:
                started.kill()


@contextmanager
def reconciled(folder: Path) -> Iterator[tuple[OpenRefine, pd.DataFrame]]:
    """OpenRefine with the names reconciled, and its table. `true_surname` is what the fetched `surname` should be."""
    example = people(1000)
    with Workspace(folder / "workspace") as ws:
        project = make_project(local_actor(ws), example.a, example.b, name="People")
        token = make_token(local_actor(ws), project.id, "OpenRefine", ["first_name", "surname", *PROPERTIES])
    known = example.a.merge(example.truth, left_on="id", right_on="a_id")[:NAMES]
    names = known.assign(name=known["first_name"] + " " + known["surname"])[["name", *PROPERTIES, "b_id"]]
    with Server(folder / "workspace") as server, openrefine(folder / "openrefine") as refine:
        path = RECONCILE.format(project_id=project.id, token=token)
        manifest = json.loads(server.request(path)[2])
        service = {name: manifest[name] for name in ("identifierSpace", "schemaSpace")}
        refine.upload(names)
        guessed = json.loads(refine.post("guess-types-of-column", columnName="name", service=server.url + path))
        details = [{"column": name, "propertyName": name, "propertyID": name} for name in PROPERTIES]
        config = {"mode": "standard-service", "service": server.url + path, **service, "autoMatch": True, "limit": 0}
        config |= {"type": {key: guessed["types"][0][key] for key in ("id", "name")}, "columnDetails": details}
        refine.apply("recon", columnName="name", config=config)
        beside = {"baseColumnName": "name", "columnInsertIndex": 1}
        for column, part in {"best": "best", "matched": "match"}.items():
            expression = {"expression": f"grel:cell.recon.{part}.id", "onError": "set-to-blank"}
            refine.apply("column-addition", **beside, **expression, newColumnName=column)
        extension = {"properties": [{"id": "surname", "name": "surname"}]}
        refine.apply("extend-reconciled-data", **beside, **service, endpoint=server.url + path, extension=extension)
        table = refine.table()
        yield refine, table.assign(true_surname=table["matched"].map(example.b.set_index("id")["surname"]))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, reconciled(Path(folder)) as (_, table):
        report(table)


def report(table: pd.DataFrame) -> None:
    matched = table[table["matched"] != ""]
    best, right = ((rows[column] == rows["b_id"]).sum() for rows, column in ((table, "best"), (matched, "matched")))
    fetched = (matched["surname"] == matched["true_surname"]).sum()
    print(f"Of {len(table)} names, {best} have the true partner as their best candidate.")
    print(f"{len(matched)} were matched automatically, {right} of them rightly, and {fetched} fetched their surname.")
    if min(best, right) < ENOUGH or fetched < len(matched):
        sys.exit("That is too few.")


if __name__ == "__main__":
    main()
