"""The names of things in a reference list, B, against their former and alternative names, A."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from anyascii import anyascii

from training.generators.corruptions import SOUNDS, acronym, mistyped, unpunctuated, word_dropped
from training.generators.subjects import ORDINALS, SUBJECTS, SYNONYMS, Subject, slots
from training.generators.words import Lexicon, one, options
from training.generators.world import Record, Source, World, populate, sources

_SLOT = re.compile(r"\{(\w+)")
_BRACKETS = re.compile(r" \(([^)]*)\)")


class _Catalogue:
    def __init__(self, rng: random.Random, size: int) -> None:
        self._rng, self._draw = rng, slots(Lexicon(rng, size))
        self.subjects = rng.sample(SUBJECTS, rng.choice((1, 1, 1, 1, 2, 5)))
        self._unrelated = rng.choice((0.03, 0.1, 0.15, 0.2, 0.25))
        self._unchanged, self._tagged = rng.choice((0, 0, 0, 0.2, 0.6)), rng.choice((0.03, 0.1, 0.3))
        self._variety = rng.choice((0.1, 0.3, 0.6))
        self._edits: list[Callable[[Record, str], str]] = [
            self._reworded,
            self._retagged,
            lambda _, text: SYNONYMS.once(rng, text),
            lambda _, text: self._repunctuated(text),
            lambda _, text: self._respelled(text),
            lambda _, text: self._qualified(text),
            lambda _, text: word_dropped(rng, text),
        ]
        self._weights = [weight * rng.lognormvariate(0, 0.6) for weight in (10, 4, 4, 2, 2, 1.5, 1)]

    def _subject(self, thing: Record) -> Subject:
        return self.subjects[int(thing["subject"])]

    def _filled(self, thing: Record, form: str) -> str:
        """The form with the thing's slots, which are drawn when first needed."""
        for slot in _SLOT.findall(form):
            if slot not in thing and slot != "next":
                thing[slot] = self._draw[slot.rstrip("2")]()
        return form.format_map(thing | {"next": f"{(int(thing.get('year', 0)) + 1) % 100:02}"})

    def _titled(self, thing: Record) -> Record:
        thing["title"] = self._filled(thing, thing["form"])
        return thing

    def fresh(self) -> Record:
        rng = self._rng
        thing = {"subject": str(rng.randrange(len(self.subjects)))}
        subject = self._subject(thing)
        thing["form"] = one(rng, subject.forms) if rng.random() < self._variety else options(subject.forms)[0]
        if rng.random() < self._tagged and "(" not in thing["form"]:
            thing["form"] += f" ({one(rng, subject.tags)})"
        return self._titled(thing)

    def sibling(self, thing: Record) -> Record:
        """The next of a series, or a namesake that a tag tells apart."""
        rng, subject = self._rng, self._subject(thing)
        slot = one(rng, subject.series)
        other = thing | {slot: self._draw[slot.rstrip("2")]()}
        if slot == "year" and "year" in thing:
            other["year"] = str(int(thing["year"]) + rng.choice((-4, -2, -1, -1, -1, 1)))
        if f"{{{slot}}}" not in thing["form"]:
            other["form"] = f"{_BRACKETS.sub('', thing['form'])} ({{{slot}}})"
        return self._titled(other)

    def alternative(self, thing: Record) -> str:
        rng, title = self._rng, thing["title"]
        if rng.random() < self._unchanged:
            return title
        if rng.random() < self._unrelated:
            return self._renamed(thing)
        text = title
        for _ in range(12):
            text = rng.choices(self._edits, self._weights)[0](thing, text)
            if text.lower() != title.lower() and rng.random() < 0.72:
                break
        return text

    def _renamed(self, thing: Record) -> str:
        """A name that shares only generic words with the title, if any."""
        rng, subject = self._rng, self._subject(thing)
        letters = acronym(_BRACKETS.sub("", thing["title"]))
        if len(letters) > 2 and rng.random() < 0.15:
            return letters
        kept = {slot: thing[slot] for slot in ("year", "draw", "sex", rng.choice(list(thing))) if slot in thing}
        return self._filled(kept, one(rng, subject.forms if rng.random() < 0.6 else subject.others))

    def _reworded(self, thing: Record, _: str) -> str:
        """Another form that still names what the title names, or all but one thing of it."""
        subject = self._subject(thing)
        named = set(_SLOT.findall(_BRACKETS.sub("", thing["form"]))) - {"next"}
        for attempt in range(6):
            form = one(self._rng, f"{subject.forms}|{subject.others}")
            if len(named - set(_SLOT.findall(form))) <= (attempt > 1 and len(named) > 1):
                return self._filled(thing, form)
        return thing["title"]

    def _retagged(self, thing: Record, text: str) -> str:
        rng, bare = self._rng, _BRACKETS.sub("", text)
        if bare != text and rng.random() < 0.65:
            return rng.choice((bare, bare, _BRACKETS.sub(r", \1", text)))
        return one(rng, "{} ({})|{} ({})|{}, {}").format(bare, self._filled(thing, one(rng, self._subject(thing).tags)))

    def _repunctuated(self, text: str) -> str:
        dashes = text.replace(" – ", self._rng.choice((" - ", " ", ": "))).replace("–", self._rng.choice("-/"))
        years = re.sub(r"\b(\d\d)(\d\d)–(\d\d)\b", r"\1\2–\1\3", text)
        return self._rng.choice(
            (dashes, years, unpunctuated(text), text.replace(" ", "-", 1), ORDINALS.once(self._rng, text))
        )

    def _respelled(self, text: str) -> str:
        rng = self._rng
        return rng.choice((anyascii(text), SOUNDS.once(rng, text), SOUNDS.once(rng, text), mistyped(rng, text)))

    def _qualified(self, text: str) -> str:
        form = one(self._rng, "The {0}|The {0}|{1} {0}|{1} {0}|{0} of {2}|{2} {0}|{0}s|History of {0}|New {0}")
        return form.format(text.removeprefix("The "), self._draw["sponsor"](), self._draw["country"]())


def titles(rng: random.Random, size: int) -> World:
    catalogue = _Catalogue(rng, size)
    rates = catalogue.subjects[0].look_alikes
    things = populate(rng, size, catalogue.fresh, catalogue.sibling, "title", rates)
    first, second = sources(rng, size, same_layout=1)
    second = replace(second, own=first.own)

    def write(source: Source, thing: Record) -> Record:
        return {"!title|name": catalogue.alternative(thing) if source is first else thing["title"]}

    return World(things, write, first, second, b_is_reference=True)
