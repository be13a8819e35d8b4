"""What a card really shows, by where the browser has drawn each word."""

import numpy as np

from erl_core.intake.example import people

HIDDEN = r"""desk => {
    const { card } = desk.getRootNode().desk;
    const area = desk.querySelector("#records"), box = area.getBoundingClientRect();
    const [right, bottom] = [box.left + area.clientWidth, box.top + area.clientHeight];
    const WORD = /[\p{L}\p{N}]+/gu;
    const text = (n, f) => card.lines[n].cells[f].pieces.map(([part]) => part).join("");
    const words = (n, f) => new Set(text(n, f).toLowerCase().match(WORD));
    const drawn = (n, f) => {
        const cell = area.querySelector(`[data-line="${n}"][data-field="${f}"]`);
        if (!cell) return new Set();
        const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), places = [];
        for (let node; (node = walker.nextNode()); ) for (let at = 0; at < node.length; at++) places.push([node, at]);
        const found = [...cell.textContent.matchAll(WORD)].filter(({ 0: word, index }) => {
            const range = new Range(), [last, at] = places[index + word.length - 1], own = cell.getBoundingClientRect();
            range.setStart(...places[index]);
            range.setEnd(last, at + 1);
            const rect = range.getBoundingClientRect();
            return rect.width && rect.top >= box.top - 1 && rect.left >= box.left - 1
                && rect.bottom <= Math.min(bottom, innerHeight, own.bottom) + 2
                && rect.right <= Math.min(right, own.right) + 1;
        });
        return new Set(found.map(([word]) => word.toLowerCase()));
    };
    if (card.lines.length < 2) return [];
    return card.fields.flatMap((_, f) => [0, 1].flatMap((n) => {
        const [theirs, shown] = [words(1 - n, f), drawn(n, f)];
        if (card.lines.every((line) => line.cells[f].same)) return [];
        return [...words(n, f)].filter((word) => !theirs.has(word) && !shown.has(word));
    }));
}"""


def hidden_words(page):
    """The words that only one of the first two candidates has, and that cannot be seen without a key or scrolling."""
    return page.locator("#desk").evaluate(HIDDEN)


def wide_files(size):
    """Two files of people, with long ids and 20 further columns, and their truth."""
    world, rng = people(size, noise=0.3), np.random.default_rng(0)

    def long_id(ids):
        return "5f0c1d52-8a7e-4b19-9c3d-" + ids.str.zfill(12)

    def widened(table):
        def drawn(*values):
            return rng.choice(values, len(table))

        name = (table["first_name"] + "." + table["surname"]).str.lower()
        more = {
            "email": name + drawn("@post.example.org", "@mail.example.com"),
            "phone": [f"+44 7700 900{number:03}" for number in rng.integers(1000, size=len(table))],
            "employer": drawn("Northern Freight and Storage Ltd", "County Hospital Trust", "Self-employed"),
            "occupation": drawn("Senior warehouse operative", "Teacher", "Registered nurse"),
            "country": "United Kingdom",
            "language": drawn("English", "Welsh", "Polish"),
            "marital_status": drawn("Married", "Single", "Widowed"),
            "title": drawn("Mr", "Ms", "Dr"),
            "membership": drawn("Gold", "Silver", "None"),
            "branch": drawn("High Street", "Riverside Retail Park"),
            "joined": drawn("2019-04-01", "2021-11-15", "2023-06-30"),
            "account": [f"GB{number}" for number in rng.integers(10**11, 10**12, size=len(table))],
            "contact_by": drawn("Post", "Email", "Telephone"),
            "status": drawn("Active", "Lapsed"),
        }
        return table.assign(**more, id=long_id(table["id"]))

    return widened(world.a), widened(world.b), world.truth.apply(long_id)
