"""Made-up linkage tasks. Each call of a generator draws its own columns, noise, language and share of look-alikes."""

import random
from collections.abc import Callable

from training.generators.addresses import addresses
from training.generators.events import events
from training.generators.organisations import firms, institutions, sites
from training.generators.people import census, people, survey
from training.generators.places import places
from training.generators.products import products
from training.generators.titles import titles
from training.generators.works import citations, music
from training.generators.world import World

GENERATORS: dict[str, Callable[[random.Random, int], World]] = {
    generator.__name__: generator
    for generator in (
        *(people, census, survey, firms, institutions, sites, addresses),
        *(places, events, products, citations, music, titles),
    )
}

__all__ = ["GENERATORS", "World"]
