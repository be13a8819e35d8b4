"""Papers as bibliographies cite them, and songs, discs and films as catalogues list them."""

import random

from corpora.generators.corruptions import Swaps, acronym, clipped, unpunctuated, word_dropped
from corpora.generators.words import Lexicon, Zipf, joined, one
from corpora.generators.world import Record, Source, World, populate, sources

_VENUES = """Journal of {}|International Conference on {}|Transactions on {}|Annual Symposium on {}|{} Review|{} Letters
    International Journal of {}|Workshop on {}"""
_RECURRING = "Editorial|Editor's Notes|Book Reviews|Introduction to the Special Issue|Letter from the Chair|Preface"
_VERSIONS = "(Live)|(Remix)|(Acoustic)|(Disc 2)|Vol. 2|II|Part 2|(Instrumental)|3"
_SPELLINGS = Swaps("And=&=and='n'|Vol.=Volume=Vol|Disc=CD=Disk|Part=Pt.|II=2|The=")


def citations(rng: random.Random, size: int) -> World:
    words = Lexicon(rng, size)
    author = Zipf(rng, [words.person() for _ in range(10 + size)], 30)
    venue = Zipf(rng, [one(rng, _VENUES).format(words.phrase(2, 0).title()) for _ in range(rng.choice((5, 30, 200)))])
    recurring, span = rng.choice((0, 0.01, 0.04)), rng.choice((5, 12, 40))

    def fresh() -> Record:
        title = joined(f"{words.term()}:" * (rng.random() < 0.15), words.phrase(rng.randint(3, 9)).capitalize())
        page = rng.randint(1, 900)
        return {
            "title": one(rng, _RECURRING) if rng.random() < recurring else title,
            "authors": "|".join(author() for _ in range(rng.choice((1, 1, 2, 2, 3, 3, 4, 6)))),
            "venue": venue(),
            "year": str(2020 - rng.randrange(span)),
            "pages": f"{page}-{page + rng.randint(1, 25)}",
        }

    def sequel(paper: Record) -> Record:
        title, more = paper["title"], words.phrase(2)
        half = " ".join(title.split()[: 1 + title.count(" ") // 2])
        title = rng.choice((title, f"{title}: {more}", f"{half} {more}", f"{more.capitalize()} for {half.lower()}"))
        authors = rng.choice((paper["authors"], f"{author()}|{paper['authors']}", fresh()["authors"]))
        return fresh() | {"title": title, "authors": authors, "year": str(int(paper["year"]) + rng.randint(1, 2))}

    def write(source: Source, paper: Record) -> Record:
        names = [name.rpartition(" ")[::2] for name in paper["authors"].split("|")]
        if source.tends("any order", 0.2):
            rng.shuffle(names)
        form = source.style(
            "authors", ("{0} {1}", "{0} {1}", "{0[0]} {1}", "{0[0]}. {1}", "{1}, {0[0]}.", "{1} {0[0]}")
        )
        shown = names[: rng.randint(1, 3)] if source.slips(2) else names
        authors = source.own.pick("between", (", ", ", ", "; ", " and ")).join(form.format(*name) for name in shown)
        authors = source.typed(authors + one(rng, "|, et al.|...") * (shown != names))
        title, where = source.typed(paper["title"], 1.5), paper["venue"]
        if source.slips():
            title = rng.choice((title[: rng.randint(25, 60)], word_dropped(rng, title), f"{names[-1][1]}. {title}"))
        where = source.style("venue", (where, acronym(where), clipped(rng, where), f"Proceedings of the {where}"))
        year = str(int(paper["year"]) + rng.choice((-1, 1)) * source.slips(0.4))
        if source.task.has("one string", 0.15):
            orders = ((authors, f"({year})", title, where), (authors, title, where, paper["pages"], year))
            return {"!citation|reference": joined(*source.style("order", orders), by=". ")}
        row = {"!title|paper_title": title.title() if source.tends("capitals", 0.3) else title}
        rest = {"authors|author": authors, "venue|journal|booktitle": where, "year|published": year}
        row |= {headers: value for headers, value in rest.items() if source.keeps(headers, 0.88)}
        return row | ({"pages|pp": paper["pages"]} if source.keeps("pages", 0.2) else {})

    return World(populate(rng, size, fresh, sequel, "title|year", (0, 0.03, 0.1, 0.25)), write, *sources(rng, size))


def music(rng: random.Random, size: int) -> World:
    words, sort = Lexicon(rng, size), one(rng, "songs|songs|discs|films")

    def name() -> str:
        return joined("The" * (rng.random() < 0.15), words.phrase(rng.choice((1, 2, 2, 3, 4)), 0.2).title())

    artist = Zipf(rng, [rng.choice((words.person, name))() for _ in range(5 + size // rng.choice((1, 3, 10)))], 20)
    genre = words.ranked(("Rock", "Pop", "Jazz", "Folk", "Classical", "Drama", "Comedy", "Blues", "Misc"), 1)

    def fresh() -> Record:
        common = sort == "discs" and rng.random() < 0.06
        return {
            "title": one(rng, "Greatest Hits|The Best Of|Live|Collection") if common else name(),
            "artist": "Various Artists" if sort == "discs" and rng.random() < 0.08 else artist(),
            "album": name(),
            "year": str(2020 - int(rng.expovariate(1 / 15)) % 70),
            "seconds": str(int(rng.lognormvariate(5.4, 0.35))),
            "number": str(rng.randint(1, 16)),
            "genre": genre(),
            "tracks": "|".join(name() for _ in range(rng.randint(4, 12) * (sort == "discs"))),
        }

    def companion(work: Record) -> Record:
        version = {"title": f"{work['title']} {one(rng, _VERSIONS)}", "artist": work["artist"]}
        same_album = {field: work[field] for field in ("artist", "album", "year", "genre")}
        return fresh() | rng.choice((version, same_album, same_album, {"title": work["title"]}))

    def write(source: Source, work: Record) -> Record:
        title, by, album = (source.typed(work[field]) for field in ("title", "artist", "album"))
        if source.slips(2):
            title, by = _SPELLINGS.once(rng, unpunctuated(title)), _SPELLINGS.once(rng, by)
        if source.slips():
            title = joined(title, one(rng, "(Remastered)|[Explicit]|(Album Version)|[Import]|(Special Edition)"))
        if source.tends("surname first", 0.15) and " " in by:
            by = ", ".join(by.split(" ", 1)[::-1])
        if source.tends("glued", 0.35):
            glued = (
                (f"{by} - {title}", "", album),
                (f"{title} - {album}", by, ""),
                (f"{work['number']:0>2}-{title}", by, album),
            )
            title, by, album = source.style("glue", glued if sort == "songs" else glued[:1])
        row = {"!title|name": title, "director|made_by" if sort == "films" else "artist|performer": by}
        seconds = int(work["seconds"]) + rng.randint(-3, 3) * source.slips(3)
        length = source.layout.pick("length", (str(seconds), f"{seconds // 60}:{seconds % 60:02}", f"{seconds}000"))
        rest = {"year|released": str(int(work["year"]) + rng.choice((-1, 1, 8)) * source.slips(0.7))}
        rest["genre|category"] = genre() if source.slips(3) else work["genre"]
        if sort == "songs":
            rest |= {"album|release": album, "length|duration": length, "number|track_no": work["number"]}
        if sort == "discs":
            tracks = [source.typed(track) for track in work["tracks"].split("|") if not source.slips(0.3)]
            rest["tracks|track_list"] = source.layout.pick("between", (" | ", "; ", ", ")).join(tracks)
        return row | {headers: value for headers, value in rest.items() if source.keeps(headers, 0.75)}

    return World(populate(rng, size, fresh, companion, "title|artist"), write, *sources(rng, size, same_layout=0.75))
