"""The kinds of thing that a catalogue names, and the forms that their names take."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from corpora.generators.corruptions import Swaps
from corpora.generators.words import Lexicon, Zipf, code, coined, one, options

_FEW, _SOME, _MOST = (0.03, 0.1, 0.25), (0.15, 0.35, 0.6), (0.6, 0.8, 0.92)


@dataclass(frozen=True)
class Subject:
    """Lists of forms with {slots}. A slot that ends in 2 is a second one of its kind; `next` follows from `year`,
    and `nation` from `country`."""

    forms: str
    """Of titles in the reference list, the usual one first."""
    others: str
    """Of alternative names only."""
    tags: str
    series: str
    """The slots in which look-alikes differ."""
    look_alikes: tuple[float, ...]


SUBJECTS = (
    Subject(
        "{year} {place} {contest} – {sex}'s {draw}|{year} {place} {contest} – {draw}|{year} {place} {contest}",
        "{year} {sponsor} {contest} – {sex}'s {draw}|{year} {sponsor} {place} {contest} – {draw}"
        "|{place} {contest} {year} – {sex}'s {draw}|{sex}'s {draw} at the {year} {place} {contest}",
        "{sport}|{country}", "year|year|year|sex|draw", _MOST,
    ),
    Subject(
        "{year}–{next} {place} {team} season|{year} {place} {team} season|{year} {place} {team} {sport} team",
        "{place} {team} season {year}–{next}|{year} {place} {team}|{place} {team} in {year}"
        "|{year}–{next} {place} season",
        "{sport}|{sex}", "year|year|year|year|team", _MOST,
    ),
    Subject(
        "{year} {nation} {sport} {contest}|{year} {nation} {sex}'s {sport} {contest}|{year} {nation} {contest} Final",
        "{nation} {sport} {contest} {year}|{year} {sponsor} {sport} {contest}|{year} {nation} {sport} {contest} season"
        "|{year} {contest} of {country} in {sport}",
        "{sex}|Division {number}", "year|year|year|sport|sex|country", _MOST,
    ),
    Subject(
        "{place} {office} election, {year}|{year} {place} {office} election|{place} {office} by-election, {year}",
        "{office} election in {place}, {year}|{place} {office} elections of {year}|{place} election, {year}",
        "{country}|District {number}", "year|year|office|place", _MOST,
    ),
    Subject(
        "{country} national {sport} team|{country} {sex}'s national {sport} team|{place} {sport} {body}"
        "|{country} national under-{age} {sport} team",
        "{country} {sport} team|{country} U{age} {sport} team|{sport} {body} of {place}|{country} {team}",
        "{sex}|{year}", "sport|country|sex|age", _SOME,
    ),
    Subject(
        "{place} {club}|{place} {team}|{club} {place}|{place} {team} {club}|{sponsor} {place}",
        "{place} {sport} Club|{club} {sponsor} {place}|{place} {club} {year}|{place} {club2}",
        "{sport}|{sex}|{country}", "club|team|sport", _FEW,
    ),
    Subject(
        "{surname} v. {surname2}|{surname} v. {country}|{surname} v. {name} {firm}|R v {surname}|{town} v. {surname}",
        "{given} {surname} v. {given2} {surname2}|{surname} case|{surname} et al. v. {surname2}"
        "|{surname} v. {name}|City of {town} v. {given} {surname}|{surname} {firm} v. {country}",
        "{year}|No {number}", "surname2|surname|year", _FEW,
    ),
    Subject(
        "{given} {regnal} of {town}|{given} {surname}, {ordinal} {rank} of {town}|{given} {regnal}, {rank} of {town}"
        "|{given} of {town}|{given} {surname}, {ordinal} {rank} {surname}",
        "{given} {regnal}|{rank} {given} {regnal} of {town}|{given} the {adjective}|{given} {surname}"
        "|{given} {given2} {surname}, {ordinal} {rank} of {town}|{given} de {town}",
        "died {year}|{rank}|{year}–{next}", "regnal|ordinal|given|town", _SOME,
    ),
    Subject(
        "{given} {surname}|{given} {given2} {surname}|{given} {given2[0]}. {surname}",
        "{given[0]}. {given2[0]}. {surname}|{surname} {given}|{given} {surname}-{surname2}|Sir {given} {surname}"
        "|{given} {surname} Jr.|{given2} {surname}|{given} {surname} {surname2}",
        "{job}|{job}|{job}, born {year}|{nation} {job}", "given|job|year", _FEW,
    ),
    Subject(
        "{place} {hospital}|{surname} {hospital}|St. {given}'s {hospital}|{place} {hospital}, {town}",
        "{place} {hospital2}|{sponsor} {place} {hospital}|{given} {surname} {hospital}|{hospital} of {place}",
        "{town}|{town}, {country}", "hospital|town", _FEW,
    ),
    Subject(
        "{place} {venue}|{given} {surname} {venue}|{name} {venue}|{venue} {name}|{place} {sport} {venue}",
        "{sponsor} {venue}|{surname} {venue}|{place} {venue2}|{sponsor} {venue} at {place}|{name} {venue2}",
        "{town}|{year}|{country}", "venue|town|sport", _FEW,
    ),
    Subject(
        "{place} {school}|{given} {surname} {school}|{school} of {place}|{place} {school} of {field}",
        "{place} {school2}|{surname} {school}|{place} State {school}|{place} {field} {school2}"
        "|{place} {school}, {town}",
        "{town}|{town}, {country}", "school|field|town", _SOME,
    ),
    Subject(
        "{town}–{place} railway|{place} Line|{town} Metro Line {number}|{town} and {place} Railway"
        "|{place} railway station",
        "{place}–{town} line|{town} to {place} Line|Line {number}, {town} Metro|{place} branch|{place} station"
        "|{town}–{place2}–{place} railway",
        "{country}|{sponsor}", "place|number|town", _SOME,
    ),
    Subject(
        "{name} Award for Best {category}|{given} {surname} Award|{name} Prize in {field}"
        "|{nation} {category} of the Year",
        "{name} Award – {category}|Best {category} ({name} Award)|{surname} Memorial Medal|{name} {field} Award"
        "|List of {name} Award winners for {category}",
        "{country}|{field}", "category|category|field", _SOME,
    ),
    Subject(
        "{agency} of {field} ({country})|{nation} {field} {agency}|{place} {agency} of {field} and {field2}"
        "|National {field} {agency}",
        "{country} {agency} for {field}|{nation} {agency2} of {field}|{place} {field} {agency}|{agency} of {field}",
        "{country}|{town}", "field|country|agency", _SOME,
    ),
    Subject(
        "{adjective} {body} of {country}|{nation} {adjective} {body}|{adjective} {noun} {body}"
        "|{body} for {noun} and {noun2}",
        "{adjective} {body} ({country})|{body} of {adjective} {noun}|{name} {name2}|{nation} {adjective} {body2}",
        "{country}|{year}", "country|adjective|body", _SOME,
    ),
    Subject(
        "{genus} {epithet}|{place} {animal}|{surname}'s {animal}|{genus}",
        "{genus2} {epithet}|{genus2} {epithet}|{adjective} {animal}|{genus} {epithet} {epithet2}"
        "|{place} {adjective} {animal}",
        "{animal}|genus", "epithet", (0.4, 0.6, 0.8),
    ),
    Subject(
        "{stem}{drug}|{stem}{drug} {salt}|{letters}-{digits}|{number}-{stem}{drug}",
        "{stem}{drug} {salt2}|{name}|{letters} {digits}|{letters}{digits}|{stem}{drug2}|{stem}{drug}/{stem2}{drug2}",
        "drug|medication", "drug|digits|number|stem", _FEW,
    ),
    Subject(
        "{phrase}|The {phrase}|{phrase} ({work})|{phrase}: {phrase2}|{phrase} {number}",
        "{phrase} ({given} {surname} {work})|{phrase} ({year} {work})|{phrase} / {phrase2}|{name}'s {phrase}",
        "{work}|{given} {surname} {work}|{year} {work}|{nation} {work}", "work|year|number|surname", _FEW,
    ),
    Subject(
        "{ordinal} {unit} ({country})|{ordinal} {town} {unit}|{digits} {unit}|No. {digits} {unit}",
        "{nation} {ordinal} {unit}|{ordinal} {unit2} ({country})|{ordinal} {unit}, {town} Volunteers|{unit} {digits}",
        "{country}|{year}", "ordinal|ordinal|unit|digits|country", _MOST,
    ),
    Subject(
        "{place}|{place} {feature}|{place}, {town}|{feature} of {place}|{feature} {name}",
        "{place} {feature2}|{name}|{place}, {country}|{adjective} {place} {feature}|{name} {feature}",
        "{country}|{town}|{feature}", "feature|town", _FEW,
    ),
    Subject(
        "{sponsor} {letters}-{digits}|{sponsor} {name}|{sponsor} {name} {regnal}|{letters} {name} ({year})",
        "{letters}{digits}|{sponsor} {letters}{digits} {name}|{name} Mk {regnal}|{sponsor2}-{sponsor} {name}",
        "{year}|{work}", "digits|regnal|year|name", _SOME,
    ),
)  # fmt: skip

_LISTS = {
    "contest": "Open|Open|Championships|Cup|Classic|International|Masters|Trophy|Grand Prix|League|Championship|Series",
    "sex": "Men|Women",
    "draw": "Singles|Doubles|Singles|Doubles|Qualifying|Team|100 metres|200 metres",
    "sport": "Football|Football|Basketball|Rugby|Cricket|Hockey|Ice Hockey|Handball|Volleyball|Baseball|Netball|Rowing",
    "team": "Tigers|Eagles|Bulldogs|Rovers|Wanderers|Lions|Giants|Warriors|Knights|Rangers|Hawks|Bears|Pirates",
    "club": "F.C.|F.C.|United|City|Athletic|SC|Sporting|Town F.C.|AC|Racing",
    "office": "general|presidential|parliamentary|mayoral|council|Senate|gubernatorial|local",
    "body": "Party|Party|Union|Association|Federation|League|Movement|Alliance|Society|Front|Council",
    "age": "17|19|20|21|23",
    "firm": "Co.|Inc.|Corp.|Ltd|Railroad Co.|Insurance Co.|School District|Board of Education",
    "regnal": "I|I|II|II|III|III|IV|V|VI|VII|VIII",
    "rank": "Duke|Earl|Count|Baron|Prince|King|Viscount|Marquess|Lord",
    "job": "footballer|politician|musician|actor|writer|cricketer|artist|bishop|athlete|golfer",
    "hospital": "Hospital|Hospital|General Hospital|Medical Center|Memorial Hospital|Regional Medical Center|Infirmary"
    "|Children's Hospital|Community Hospital|University Hospital",
    "venue": "Stadium|Stadium|Arena|Park|Field|Center|Ground|Museum|Theatre|Hall|Tower|Mall|Airport|Sports Complex",
    "school": "High School|College|University|Academy|Institute|Grammar School|School|Community College|Polytechnic",
    "field": "Education|Health|Science|Technology|Arts|Agriculture|Defence|Transport|Energy|Justice|Finance|Culture"
    "|Labour|Trade|Foreign Affairs|Music|Medicine|Natural Resources",
    "category": "Actor|Actress|Supporting Actor|Supporting Actress|Director|Film|Album|Novel|Screenplay|New Artist"
    "|Player",
    "agency": "Ministry|Department|Agency|Commission|Office|Authority|Bureau|Board|Service",
    "animal": "frog|tree frog|toad|salamander|snake|gecko|bat|shrew|warbler|beetle|moth|orchid|catfish",
    "drug": "ine|ol|amide|azole|mab|icin|pril|statin|azepam|one|afil|ate",
    "salt": "hydrochloride|acetate|sodium|sulfate|acid|citrate",
    "work": "song|song|album|film|novel|TV series|magazine|band|video game|play",
    "unit": "Infantry Division|Infantry Regiment|Squadron|Brigade|Armoured Division|Cavalry Regiment|Battalion"
    "|Congress",
    "feature": "River|Lake|Island|Mountain|County|District|Castle|Bridge|Dam|National Park|Province|Abbey|Bay",
}
ORDINALS = Swaps(
    """1st=First|2nd=Second=2d|3rd=Third=3d|4th=Fourth|5th=Fifth|6th=Sixth|7th=Seventh|8th=Eighth|9th=Ninth|I=1|II=2=Two
    III=3=Three|IV=4|V=5|VI=6|VII=7|VIII=8"""
)
SYNONYMS = Swaps(
    """Stadium=Arena=Park=Field=Stadion=Estadio|Hospital=Medical Center=Infirmary=Health Centre|Center=Centre
    St.=Saint=St
    railway=line=Railroad=railway line|Line=Railway=Branch|Award=Prize=Medal=Awards|Championship=Championships=Cup
    Open=Classic=International|League=Premiership=Division|College=University=Institute|High School=Secondary School
    Ministry=Department=Minister|Agency=Authority=Administration|Association=Federation=Union|Party=Movement|and=&
    v.=v=vs.=versus|Co.=Company|Corp.=Corporation|Inc.=Incorporated|F.C.=FC=Football Club=A.F.C.|Football=Soccer
    Men's=Gentlemen's|Women's=Ladies'|Count=Earl=Graf|King=Emperor|of=de=von=for|election=elections|song=single
    film=movie|Theatre=Theater|Defence=Defense|Labour=Labor|Mountain=Peak=Mount|County=District|Regiment=Regt
    Armoured=Armored=Tank|season=campaign|Museum=Gallery|Airport=International Airport=Airfield
    National=State=Federal"""
)


def slots(words: Lexicon) -> dict[str, Callable[[], str]]:
    """For each slot, a function that draws a value."""
    rng = words.rng
    years, sex = rng.choice((12, 30, 100)), one(rng, "M|M|F")
    shared_places = rng.choice((0.1, 0.3, 0.7))

    def ordinal() -> str:
        number = 1 + int(rng.expovariate(1 / rng.choice((3, 3, 30))))
        return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"

    return {slot: partial(rng.choice, options(choices)) for slot, choices in _LISTS.items()} | {
        "year": lambda: str(2018 - rng.randrange(years)),
        "number": lambda: str(rng.randint(1, 12)),
        "ordinal": ordinal,
        "digits": lambda: str(rng.randint(10, 999)),
        "letters": lambda: code(rng, one(rng, "??|???")),
        "place": lambda: words.town() if rng.random() < shared_places else words.place(),
        "town": words.town,
        "country": words.country,
        "given": lambda: words.given(sex if rng.random() < 0.8 else "F"),
        "surname": words.surname,
        "name": lambda: coined(rng),
        "sponsor": Zipf(rng, [coined(rng) for _ in range(150)]),
        "noun": lambda: words.noun().title(),
        "adjective": lambda: words.adjective().title(),
        "phrase": lambda: words.phrase(rng.choice((1, 2, 2, 3, 3, 4))).title(),
        "genus": lambda: words.term() + one(rng, "us|a|ella|ops|ys"),
        "epithet": lambda: words.term().lower() + one(rng, "i|ensis|us|ata|icus|oides"),
        "stem": lambda: words.term() + coined(rng, 1).lower(),
    }
