"""Rewrite the list of common names from Faker's (MIT licence): `python -m scripts.list_names`.

The package reads this list and not Faker's own, whose seventy modules take longer to import than a small run takes.
"""

import pkgutil
from collections import Counter, defaultdict
from importlib import import_module

import pyarrow as pa
from faker.providers import person

from erl_core.intake.values.proper_names import LIST, Use
from erl_core.intake.values.text import fold

MOST = 700
"""Of a country's longer list the commonest names are kept, or else those that another country has too."""
LISTS = {"first_names_male": Use.MALE, "first_names_female": Use.FEMALE, "last_names": Use.FAMILY}


def main() -> None:
    votes: defaultdict[str, Counter[Use]] = defaultdict(Counter)
    for locale in pkgutil.iter_modules(person.__path__):
        provider = import_module(f"{person.__name__}.{locale.name}").Provider
        for attribute, use in LISTS.items():
            names = vars(provider).get(attribute, ())
            if isinstance(names, dict):
                names = sorted(names, key=names.get, reverse=True)[:MOST]
            if not isinstance(names, property):
                for name in set(fold(pa.array(list(names), pa.large_string())).to_pylist()):
                    votes[name.replace("'", "")][use] += 2 if len(names) <= MOST else 1
    lines = []
    for name, uses in sorted(votes.items()):
        if name.isalpha() and len(name) > name.isascii() and max(uses.values()) >= 2:
            # A use counts unless another is far commoner: Maria is a woman, though some men bear the name too.
            usual = [use for use, count in uses.items() if 3 * count > max(uses.values())]
            lines.append(f"{name} {sum(usual)}\n")
    LIST.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
