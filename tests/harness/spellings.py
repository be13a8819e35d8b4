"""Made-up files that spell the same names in two ways. The partner of the record "a7" is "b7"."""

import numpy as np
import pandas as pd

CONSONANTS, VOWELS = "bdgklmnprstvz", "aeiou"
ALPHABETS = {
    "Greek": "μπ δ γ κ λ μ ν π ρ σ τ β ζ α ε η ω ου",
    "Georgian": "ბ დ გ ქ ლ მ ნ ფ რ ს თ ვ ზ ა ე ი ო უ",
    "Armenian": "պ տ կ գ լ մ ն բ ր ս դ վ զ ա ե ի ո ու",
    "Hebrew": "ב ד ג ק ל מ נ פ ר ס ט ו ז - - י ו ו",
    "Latin": "b dh g q l m n ph r s t w j aa e ee o oo",
}
"""For the consonants and vowels in turn. Several differ from the usual transliteration, and "-" is not written."""


def words(rng, size, syllables=3):
    def word():
        return "".join(rng.choice([*CONSONANTS]) + rng.choice([*VOWELS]) for _ in range(syllables))

    return [word() + rng.choice([*CONSONANTS]) for _ in range(size)]


def names(rng, size, count=2):
    return [" ".join(words(rng, count, 2)) for _ in range(size)]


def written_in(alphabet, text):
    letters = dict(zip(CONSONANTS + VOWELS, ALPHABETS[alphabet].split(), strict=True))
    return "".join(letters.get(letter, letter) for letter in text).replace("-", "")


def files(a, b):
    """From columns whose rows match. A fifth of each file has no partner."""
    a, b = pd.DataFrame(a), pd.DataFrame(b)
    a, b = (table.assign(id=[f"{side}{n}" for n in table.index]) for side, table in (("a", a), ("b", b)))
    return a[len(a) // 6 :], b[: -len(b) // 6].sample(frac=1, random_state=0)


def two_scripts(alphabet, size=300, seed=0):
    own = names(np.random.default_rng(seed), size)
    return files({"όνομα": [written_in(alphabet, name) for name in own]}, {"who": own})


def watch_list(size=300, seed=0):
    """Customers, and a list that knows each by one of up to four names, of which some are in Georgian."""
    rng = np.random.default_rng(seed)
    own, listed = names(rng, size), []
    for name in own:
        others = names(rng, rng.integers(4))
        listed.append(rng.permutation([written_in("Georgian", name) if rng.random() < 0.3 else name, *others]))
    b = {"name": [one[0] for one in listed], "other": ["; ".join(one[1:]) for one in listed]}
    return files({"name": own}, b)


def f1(links, b):
    linked, known = links[links["b_id"] != ""], set(b["id"].str[1:])
    right = (linked["a_id"].str[1:] == linked["b_id"].str[1:]).sum()
    return 2 * right / (len(linked) + links["a_id"].str[1:].isin(known).sum())
