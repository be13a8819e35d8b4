"""Debian's OpenRefine as the client of a project, on loopback."""

import csv
import io
import json
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlencode, urlsplit

import pandas as pd
import pytest

from erl_core.intake.example import people
from erl_core.workspace.lookup.screens.routes import RECONCILE
from erl_core.workspace.lookup.services.tokens import make_token
from tests.harness.programs import listening
from tests.harness.projects import make_project
from tests.harness.server import free_port, until

pytestmark = pytest.mark.slow

PROPERTIES = ("date_of_birth", "street", "town", "postcode")
EVERY_ROW = {"facets": [], "mode": "row-based"}


class OpenRefine:
    def __init__(self, port):
        self.port, self.project = port, ""

    def request(self, command, body=None, kind=""):
        """The address that the reply leads to, and its body."""
        token = "" if body is None else json.loads(self.request("get-csrf-token")[1])["token"]
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        path = f"/command/core/{command}?{urlencode({'project': self.project, 'csrf_token': token})}"
        connection.request("GET" if body is None else "POST", path, body, {"Content-Type": kind} if kind else {})
        response = connection.getresponse()
        return response.headers.get("Location", ""), response.read()

    def post(self, command, **form):
        fields = {name: value if isinstance(value, str) else json.dumps(value) for name, value in form.items()}
        return self.request(command, urlencode(fields).encode(), "application/x-www-form-urlencoded")[1]

    def upload(self, table):
        head = '--part\r\nContent-Disposition: form-data; name="project-file"; filename="names.csv"\r\n\r\n'
        body = f"{head}{table.to_csv(index=False)}\r\n--part--\r\n".encode()
        address = self.request("create-project-from-upload", body, "multipart/form-data; boundary=part")[0]
        self.project = parse_qs(urlsplit(address).query)["project"][0]

    def apply(self, operation, **options):
        steps = [{"op": f"core/{operation}", "engineConfig": EVERY_ROW, **options}]
        reply = json.loads(self.post("apply-operations", operations=steps))
        assert reply["code"] != "error", reply
        until(lambda: not json.loads(self.request("get-processes")[1])["processes"], operation, 300)

    def table(self):
        text = self.post("export-rows", format="csv", engine=EVERY_ROW).decode()
        return pd.DataFrame(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def refine(tmp_path):
    port, folder = free_port(), tmp_path / "openrefine"
    with listening(port, "openrefine", "-i", "127.0.0.1", "-p", port, "-d", folder, "-x", "refine.headless=true"):
        started = OpenRefine(port)
        until(lambda: b'"token"' in started.request("get-csrf-token")[1], "OpenRefine", 300)
        yield started


def test_openrefine_reconciles_a_hundred_names_and_fetches_a_column(refine, actor, serve):
    example = people(1000)
    project = make_project(actor, example.a, example.b, name="People")
    token = make_token(actor, project.id, "OpenRefine", ["first_name", "surname", *PROPERTIES])
    actor.ws.close()
    server, path = serve(actor.ws.path), RECONCILE.format(project_id=project.id, token=token)
    manifest = json.loads(server.request(path)[2])
    service = {name: manifest[name] for name in ("identifierSpace", "schemaSpace")}

    known = example.a.merge(example.truth, left_on="id", right_on="a_id")[:100]
    refine.upload(known.assign(name=known["first_name"] + " " + known["surname"])[["name", *PROPERTIES, "b_id"]])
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
    matched = table[table["matched"] != ""]
    best, right = (table["best"] == table["b_id"]).sum(), (matched["matched"] == matched["b_id"]).sum()
    print(f"{best} have the true partner first. {len(matched)} were matched automatically, {right} of them rightly.")
    assert best >= right >= 90 and len(matched) - right <= 2
    assert matched["surname"].tolist() == example.b.set_index("id")["surname"][matched["matched"]].tolist()
