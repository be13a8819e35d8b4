"""Values that agree by a relation or in another form, as a clerk sees them."""

import datetime as dt

import pytest
from playwright.sync_api import expect

from erl_core.domain.settings.fields import FieldPair, Form, Kind, Relation
from erl_core.domain.settings.files import ReadOptions
from erl_core.domain.settings.neural import Route, Routing
from erl_core.linkage.comparison.remarks import remarks
from tests.harness.browser import visit
from tests.harness.ledgers import payments_and_bills
from tests.harness.office import Office
from tests.harness.projects import make_project
from tests.harness.review import page_of

LAG = {"kind": Kind.DATE, "relation": Relation(shift=10, within=5)}
TAX = {"kind": Kind.NUMBER, "relation": Relation(factor=1.2, decimals=2)}
AGE = {"kind": Kind.NUMBER, "relation": Relation(age_on=dt.date(2025, 6, 30))}


@pytest.mark.parametrize(
    ("field", "a", "b", "said"),
    [
        (LAG, "01.03.2025", "2025-03-13", (True, "12 days later, as is usual")),
        (LAG, "01.03.2025", "2025-02-28", (False, "1 day earlier, which is unusual")),
        (LAG, "", "2025-02-28", None),
        (TAX, "1.000,50", "1,200.60", (True, "agrees times 1.2")),
        (TAX, "10", "13", (False, "expected 12")),
        (AGE, "01.07.1990", "35", (False, "the record would be 34")),
        ({"kind": Kind.CODE, "form": Form.ISBN}, "0-306-40615-2", "9780306406157", (True, "the same, in another form")),
        ({"kind": Kind.CODE, "digits": (4, 5)}, "Ref 004711 of 12", "RE-4711", (True, "both have 4711")),
        ({"kind": Kind.CODE, "digits": (4, 5)}, "Rent of 12", "RE-4711", (False, "the record has no such number")),
        ({"kind": Kind.CODE, "digits": (4, 5)}, "Ref 4712", "RE-4711", None),
    ],
)
def test_a_remark_says_how_two_cells_stand_to_each_other(field, a, b, said):
    reads = ReadOptions(date_order="day-first", decimal=","), ReadOptions()
    assert remarks(FieldPair(a="x", b="y", **field), [a], [b], reads) == [said]


def test_the_card_shows_a_lag_and_a_sign_as_agreement(furnished, tmp_path, browser):
    office, routing = Office(furnished, tmp_path), Routing(clerks=Route(by="budget", value=10))
    project = make_project(office.maria, *payments_and_bills()[:2], name="Bank", routing=routing)
    with office.serve():
        page = page_of(browser, office.server, office.maria)
        visit(page, office.server, "review", project.id)

        expect(page.locator("#records .same .remark", has_text="agrees with the opposite sign").first).to_be_visible()
        expect(page.locator("#records .same .remark", has_text="days earlier, as is usual").first).to_be_visible()
        page.context.close()
