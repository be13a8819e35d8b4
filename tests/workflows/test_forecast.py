import pytest

from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.settings.neural import Neural
from erl_core.workflows.experiments.expected_time import Sizes
from erl_core.workflows.forecast import forecast

TITLE = FieldPair(a="title", b="title", kind=Kind.TEXT)
CODES = tuple(FieldPair(a=name, b=name, kind=Kind.CODE) for name in "xyz")


def of(fields=(TITLE,), labelled=2_000, tokens=10, doubt=0.1, neural=None, role="bi-encoder"):
    sizes = Sizes(4_000, 4_000, labelled, (tokens,), tokens)
    return forecast(role, Settings(fields=fields, neural=neural or Neural()), sizes, True, doubt)


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"fields": CODES}, "no field is free text"),
        ({"fields": (TITLE, *CODES)}, "several fields"),
        ({"doubt": 0.01}, "few errors"),
        ({"labelled": 99}, "100 labelled records"),
    ],
)
def test_no_gain_is_forecast_where_there_is_a_cause(changed, cause):
    assert of().gain > 0 == of(**changed).gain
    assert cause in of(**changed).message


@pytest.mark.parametrize("role", ["bi-encoder", "cross-encoder"])
def test_the_time_grows_with_the_texts_and_the_training(role):
    usual = of(role=role).seconds
    assert usual[0] < usual[1] < of(role=role, tokens=30).seconds[1]
    assert of(role=role, labelled=100).seconds < usual < of(role=role, neural=Neural(training_pairs=20_000)).seconds
