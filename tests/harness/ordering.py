"""The longest files start first, so that no worker is left alone with one at the end."""

from collections import Counter

import pytest

COSTS = {"life": 20, "spark": 12, "browser": 12, "models": 8, "served": 3, "ws": 2, "office": 2}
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
