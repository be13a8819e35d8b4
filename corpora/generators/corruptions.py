"""The ways in which a value comes to be written differently."""

import random
import re
import string

from corpora.generators.words import options

_KEYS = "qwertyuiopasdfghjklzxcvbnm"


class Swaps:
    """Groups of words that stand for each other, written as `Street=St|Road=Rd`."""

    def __init__(self, groups: str, *, whole_words: bool = True) -> None:
        self._others: dict[str, list[str]] = {}
        for group in (entry.split("=") for entry in options(groups)):
            for word in filter(None, group):
                self._others.setdefault(word, []).extend(other for other in group if other != word)
        words = "|".join(map(re.escape, sorted(self._others, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<!\w)(?:{words})(?!\w)" if whole_words else words)

    def once(self, rng: random.Random, text: str) -> str:
        found = list(self._pattern.finditer(text))
        if not found:
            return text
        at = rng.choice(found)
        return text[: at.start()] + rng.choice(self._others[at[0]]) + text[at.end() :]

    def throughout(self, rng: random.Random, text: str) -> str:
        return self._pattern.sub(lambda at: rng.choice(self._others[at[0]]), text)


SOUNDS = Swaps(
    """ph=f|ck=k=c|ie=y=ey|i=y|ee=ea|ll=l|tt=t|nn=n|ss=s|z=s|ou=u=oo|son=sen|Mc=Mac|v=w|sch=sh|ai=ay=ei|kh=h|er=ar
    th=t|C=K|ö=oe|ü=ue|ä=ae|é=e|á=a""",
    whole_words=False,
)
_SCANS = Swaps("m=rn|l=1=I|O=0|S=5|B=8|e=c|u=n|h=b|d=cl|a=o|g=q|7=1|3=8", whole_words=False)


def mistyped(rng: random.Random, text: str) -> str:
    """One slip of a typist, a listener or a scanner."""
    if len(text) < 3:
        return text
    at, how = rng.randrange(rng.random() > 0.15, len(text) - 1), rng.random()
    if how < 0.25:
        return SOUNDS.once(rng, text)
    if how < 0.35:
        return _SCANS.once(rng, text)
    if how < 0.5:
        return text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    near = _KEYS[_KEYS.find(text[at].lower()) - 1]
    return text[:at] + rng.choice(("", "", text[at] * 2, near, near, text[at] + near, text[at] + " ")) + text[at + 1 :]


def misnumbered(rng: random.Random, text: str) -> str:
    """One digit wrong, or two the wrong way round."""
    digits = [at for at, mark in enumerate(text) if mark.isdigit()]
    if not digits:
        return text
    at = rng.choice(digits)
    if at + 1 in digits and rng.random() < 0.35:
        return text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return text[:at] + rng.choice(string.digits) + text[at + 1 :]


def word_dropped(rng: random.Random, text: str) -> str:
    words = text.split()
    if len(words) > 2:
        del words[rng.randrange(len(words))]
    return " ".join(words)


def reordered(rng: random.Random, text: str) -> str:
    words = text.split()
    at = rng.randrange(len(words) or 1)
    return " ".join(words[at:] + words[:at])


def clipped(rng: random.Random, text: str) -> str:
    """Long words cut short, as in `Amer. Teleph. Co`."""
    stop = rng.choice(("", "."))
    return " ".join(
        word[: rng.randint(3, 6)] + stop if len(word) > 7 and rng.random() < 0.7 else word for word in text.split()
    )


def acronym(text: str) -> str:
    return "".join(word[0] for word in text.split() if word[0].isupper())


def unpunctuated(text: str) -> str:
    return " ".join(re.sub(r"[^\w\s&]", " ", re.sub(r"[.']", "", text)).split())
