"""The names of things in a reference list, B, against their former and alternative names, A."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from anyascii import anyascii

from corpora.generators.corruptions import SOUNDS, acronym, mistyped, unpunctuated, word_dropped
from corpora.generators.subjects import ORDINALS, SUBJECTS, SYNONYMS, Subject, slots
from corpora.generators.words import Lexicon, one, options
from corpora.generators.world import Record, Source, World, populate, sources

_BRACKETS = re.compile(r" \(([^)]*)\)")
_DERIVED = {"next": "year", "nation": "country"}
_PROPER_NAMES = set(options("place|name|sponsor|surname|phrase|stem|genus|epithet|adjective|noun|letters|team"))


def _slots(form: str) -> list[str]:
    return [_DERIVED.get(slot, slot) for slot in re.findall(r"\{(\w+)", form)]


class _Catalogue:
    def __init__(self, rng: random.Random, size: int) -> None:
        self._rng, self._draw = rng, slots(Lexicon(rng, size))
        self.subjects = rng.sample(SUBJECTS, rng.choice((1, 1, 1, 1, 2, 5)))
        self._unrelated = rng.choice((0.03, 0.1, 0.15, 0.2, 0.25))
        self._unchanged, self._tagged = rng.choice((0, 0, 0, 0.2, 0.6)), rng.choice((0.03, 0.1, 0.3))
        self._titles: set[str] = set()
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
        for slot in _slots(form):
            if slot not in thing:
                thing[slot] = self._draw[slot.rstrip("2")]()
        next_year = f"{(int(thing.get('year', 0)) + 1) % 100:02}"
        return form.format(**thing, next=next_year, nation=thing.get("country", "").rstrip("aeiouy") + "ian")

    def _titled(self, thing: Record) -> Record:
        thing["title"] = self._filled(thing, thing["form"])
        self._titles.add(thing["title"])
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
        slot, form = one(rng, subject.series), thing["form"]
        if slot not in _slots(form):
            forms = [other for other in options(subject.forms) if slot in _slots(other)]
            tag = one(rng, subject.tags)
            form = rng.choice(forms) if forms else f"{_BRACKETS.sub('', form)} ({tag})"
            slot = slot if forms else rng.choice(_slots(tag) or [slot])
        other = thing | {"form": form, slot: self._draw[slot.rstrip("2")]()}
        if slot == "year" and "year" in thing and "(" not in form:
            other["year"] = str(int(thing["year"]) + rng.choice((-4, -2, -1, -1, -1, 1)))
        return self._titled(other)

    def alternative(self, thing: Record) -> str:
        """Another name for the thing, which is never the title of something else."""
        rng, text = self._rng, thing["title"]
        if rng.random() < self._unchanged:
            return text
        if rng.random() < self._unrelated:
            text = self._renamed(thing)
        while text in self._titles or rng.random() < 0.2:
            text = rng.choices(self._edits, self._weights)[0](thing, text)
        return text

    def _renamed(self, thing: Record) -> str:
        """An acronym, or a name that keeps only the year, the country and such."""
        rng, subject = self._rng, self._subject(thing)
        letters = acronym(_BRACKETS.sub("", thing["title"]))
        if len(letters) > 2 and "year" not in thing and rng.random() < 0.2:
            return letters
        kept = {slot: value for slot, value in thing.items() if slot.rstrip("2") not in _PROPER_NAMES}
        return self._filled(kept, one(rng, subject.forms if rng.random() < 0.4 else subject.others))

    def _reworded(self, thing: Record, _: str) -> str:
        """Another form that still names what the title names, or all but one thing of it."""
        subject = self._subject(thing)
        named = set(_slots(_BRACKETS.sub("", thing["form"])))
        for attempt in range(6):
            form = one(self._rng, f"{subject.forms}|{subject.others}")
            if len(named - set(_slots(form))) <= (attempt > 2 and len(named) > 1):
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
