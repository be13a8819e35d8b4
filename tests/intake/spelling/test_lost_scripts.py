"""A few values in another script start the learning only if the other file has them in Latin letters."""

import numpy as np
import pandas as pd
import pytest
from anyascii import anyascii

from erl_core.intake.pairing.suggesting import suggest_fields
from erl_core.intake.records import load_records
from tests.harness.ledgers import words

CYRILLIC = str.maketrans("bdfgklmnprstvzaeiou", "бдфгклмнпрствзаеиоу")


@pytest.mark.parametrize(
    ("export", "learns"), [(anyascii, True), (lambda text: text.encode("ascii", "ignore").decode(), False)]
)
def test_a_spelling_is_learnt_unless_the_letters_were_dropped(export, learns):
    draw = np.random.default_rng(0)
    first, second = words(draw, 200), words(draw, 200).str.lower()
    second[::10] = second[::10].str.translate(CYRILLIC)
    a = pd.DataFrame({"title": first + " " + second, "artist": words(draw, 200) + " " + words(draw, 200)})
    fields = suggest_fields(load_records(a), load_records(a.map(export)))
    assert [pair.name for pair in fields if pair.spelling] == (["title"] if learns else [])
