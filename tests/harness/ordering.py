"""The longest files start first, so that no worker is left alone with one at the end."""

from collections import Counter

import pytest

COSTS = {"life": 80, "browser": 80, "spark": 50, "models": 20, "served": 5, "ws": 5, "office": 5}
"""Roughly how many plain tests one with this fixture or mark takes as long as."""


def cost(item):
    return max(COSTS.get(name, 1) for name in (*item.fixturenames, *item.keywords))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        costs = Counter()
        for item in items:
            costs[item.path] += cost(item)
        items.sort(key=lambda item: (-costs[item.path], item.path))
