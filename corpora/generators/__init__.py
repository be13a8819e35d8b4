"""Made-up linkage tasks. Each call of a generator draws its own columns, noise, language and share of look-alikes."""

import random
from collections.abc import Callable

from corpora.generators.addresses import addresses
from corpora.generators.events import events
from corpora.generators.listings import answers, listings, ranges
from corpora.generators.organisations import firms, institutions, sites
from corpora.generators.people import census, households, people, survey
from corpora.generators.places import places
from corpora.generators.products import products
from corpora.generators.series import attributes, editions, ledgers, members, parts
from corpora.generators.titles import titles
from corpora.generators.works import citations, music
from corpora.generators.world import World

GENERATORS: dict[str, Callable[[random.Random, int], World]] = {
    generator.__name__: generator
    for generator in (
        *(people, households, census, survey, firms, institutions, sites, citations, music, ledgers, editions),
        *(addresses, places, events, products, listings, ranges, titles, answers, parts, members, attributes),
    )
}

__all__ = ["GENERATORS", "World"]
