"""Names in another script and lists of aliases, as a clerk sees them."""

import re

from playwright.sync_api import expect

from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.settings.neural import Route, Routing
from erl_core.domain.settings.spelling import Spelling
from erl_core.workspace.review.services.cards import _cell, card_columns
from tests.harness.browser import visit
from tests.harness.office import Office
from tests.harness.projects import make_project
from tests.harness.review import case_on, page_of, skip_at_once
from tests.harness.spellings import watch_list

PAIR = FieldPair(a="name", b=("name", "aka"), kind=Kind.NAME, aliases="aka", spelling=Spelling(turned=True))


def cell(record, name, aka):
    [column] = card_columns([PAIR], ["name"], ["name", "aka"])
    return _cell(column.text({"name": name, "aka": aka}), record, column, blanks=set(), read_as={})


def test_the_alias_that_agrees_is_compared_and_the_others_are_set_back():
    found = cell("Leroy Moore", "HE, Huayong", "MOORE, Leroi; 何华永")

    assert found.pieces == [("HE, Huayong; ", "unused"), ("MOORE, Lero", ""), ("i", "letter"), ("; 何华永", "unused")]
    assert not found.latin


def test_a_name_in_another_script_is_transliterated_and_has_no_letter_marked():
    found = cell("Andrey Cheranin", "Черанин Андрей", "SMITH, John")

    assert found.pieces == [("Черанин Андрей", ""), ("; SMITH, John", "unused")]
    assert (found.latin, found.record_latin) == ("Cheranin Andrey", "")


def test_the_card_draws_both(furnished, tmp_path, browser):
    office, routing = Office(furnished, tmp_path), Routing(clerks=Route(by="budget", value=40))
    project = make_project(office.maria, *watch_list(120), name="List", routing=routing)
    with office.serve():
        page = page_of(browser, office.server, office.maria)
        visit(page, office.server, "review", project.id)
        aliased = page.locator("#records .aliased:has(.latin)").first
        while case_on(page) and not aliased.count():
            skip_at_once(page)

        expect(aliased.locator(".latin")).to_have_text(re.compile("[a-z]+ [a-z]+"))
        expect(aliased).to_have_css("font-weight", "700")
        expect(aliased.locator(".unused").first).to_have_css("font-weight", "400")
        page.context.close()
