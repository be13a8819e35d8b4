"""In words: how a field's values are brought to agree, and how two values that are related differ."""

from erl_core.domain.settings.fields import FieldPair, Form, Kind, Relation

_FORMS = {
    Form.ISBN: "ISBNs of ten and of thirteen digits are read alike",
    Form.DOI: "DOIs are read without what stands before them",
    Form.WEB: "web addresses are read without “https”, “www” and the like",
    Form.LINKED_ID: "of a web address, only the identifier at its end is read",
    Form.COUNTRY: "countries' names and codes are read alike",
    Form.NUMERALS: "numbers in characters are read as digits",
    Form.WORDS: "long numbers are left to another field",
}
_SPANS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


def how_compared(pair: FieldPair) -> str:
    """A clause. It is blank for a field whose values are compared as they stand."""
    if pair.relation and pair.relation != Relation():
        return _related(pair, pair.relation)
    if pair.digits:
        return f"numbers of {_range(*pair.digits)} digits are compared, wherever they stand"
    if pair.combine == "pool":
        return f"{len(pair.a)} columns that are seldom filled are weighed together"
    clauses = [_FORMS.get(pair.form or Form.PLAIN, "")]
    if pair.spelling:
        learnt = "abbreviations and acronyms" if pair.spelling.abbreviated else "other scripts and spellings"
        clauses.append(f"{learnt} are read as these files write them")
    if pair.aliases:
        clauses.append(f"of the values in a cell of “{'” or “'.join(pair.aliases)}”, the best counts")
    return ", and ".join(filter(None, clauses))


def conversion(relation: Relation) -> str:
    """What is done to a number, as in "times 1.8 plus 32"."""
    steps = ["without its sign"] if relation.unsigned else []
    if relation.factor != 1:
        steps.append("with the opposite sign" if relation.factor == -1 else f"times {_plain(relation.factor)}")
    if relation.shift:
        steps.append(f"{'plus' if relation.shift > 0 else 'minus'} {_plain(abs(relation.shift))}")
    return " ".join(steps)


def span(seconds: float) -> str:
    """As in "12 days" or "1 hour 5 minutes"."""
    parts, rest = [], round(abs(seconds))
    for unit, size in _SPANS.items():
        count, rest = divmod(rest, size)
        if count:
            parts.append(f"{count:,} {unit}{'' if count == 1 else 's'}")
    return " ".join(parts) or "0 seconds"


def _related(pair: FieldPair, relation: Relation) -> str:
    a, b = (f"{side.upper()}'s “{' + '.join(getattr(pair, side))}”" for side in "ab")
    source, target = (a, b) if relation.of == "a" else (b, a)
    if pair.kind is Kind.DATE:
        low, high = relation.shift - relation.within, relation.shift + relation.within
        if low < 0 < high:
            return f"{target} is from {span(86400 * low)} before {source} to {span(86400 * high)} after it"
        least, most = sorted((abs(low), abs(high)))
        days = f"{_range(least, most)} day{'' if most == 1 else 's'}"
        return f"{target} is {days} {'after' if high > 0 else 'before'} {source}"
    if pair.kind is Kind.TIME:
        loosely = f", give or take {span(relation.within)}" if relation.within else ""
        return f"{target} is {span(relation.shift)} {'after' if relation.shift > 0 else 'before'} {source}{loosely}"
    room = f"{100 * relation.within_share:.2g}%" if relation.within_share else _plain(relation.within)
    loosely = f", give or take {room}" if relation.is_loose else ""
    if relation.age_on:
        return f"{target} is the age on {relation.age_on} by {source}{loosely}"
    return f"{target} is {source} {conversion(relation)}".strip() + loosely


def _range(least: float, most: float) -> str:
    return _plain(most) if least == most else f"{_plain(least)} to {_plain(most)}"


def _plain(number: float) -> str:
    return f"{number:.10g}"
