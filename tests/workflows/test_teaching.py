"""Labels change the fields and the search for candidates."""

import numpy as np
import pandas as pd
import pytest

from erl_core.domain.labels import Labels
from erl_core.domain.lessons import Offer
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.intake.example import Example
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.workflows.linker import Linker
from erl_core.workflows.linking import link_records
from erl_core.workflows.teaching import link_taught, offer_for


def offered(files, settings, size):
    a, b = load_records(files.a), load_records(files.b)
    run = link_records(a, b, settings)
    labels = Labels(files.truth.assign(match=True, origin="queue"), a.ids).only(a.ids[-size:])
    return run, labels, offer_for(Linker.of(make_inputs(a, b, run.settings), run.settings, {}, None), run, labels)


@pytest.fixture(scope="module")
def right(example):
    return offered(example, Settings(), 20)


def test_rightly_paired_fields_get_no_offer(right):
    assert right[2] == Offer()


def test_wrong_pairs_are_offered_the_right_ones_and_are_not_changed_unasked(example, right):
    first, second, *others = right[0].settings.fields
    crossed = Settings(fields=(first.but(b=second.b), second.but(b=first.b), *others))
    _, labels, offer = offered(example, crossed, 20)
    assert {pair.name for pair in offer.fields} == {pair.name for pair in right[0].settings.fields}
    kept = link_taught(load_records(example.a), load_records(example.b), crossed, labels).settings.fields
    assert [pair.name for pair in kept] == [pair.name for pair in crossed.fields]


def test_partners_that_were_no_candidates_widen_the_search():
    words = np.random.default_rng(0).choice(list("abcdefghiklmnoprstu"), (40, 4, 7)).view("U7")[:, :, 0].tolist()
    a = pd.DataFrame({"id": [f"a{n}" for n in range(40)], "title": [" ".join(four) for four in words]})
    titles = [" ".join(four[:2]) for four in words] + [f"{title} sequel" for title in a["title"]]
    b = pd.DataFrame({"id": [f"b{n}" for n in range(80)], "title": titles})
    files = Example(a, b, pd.DataFrame({"a_id": a["id"], "b_id": b["id"][:40]}))
    offer = offered(files, Settings(fields=(FieldPair(a="title", b="title"),), k=1), 20)[2]
    assert (offer.k, offer.fields) == (2, None)
    assert "finds 20 more" in offer.reasons[0]
