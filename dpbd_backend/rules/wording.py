"""Rules in plain words, for people who do not program. Users' text is escaped."""

from __future__ import annotations

from markupsafe import Markup

from dpbd_backend.rules import conditions as c
from dpbd_backend.rules.concepts import Concepts
from dpbd_backend.rules.matching import Matcher

ENTRIES_SHOWN = 3
EXCERPT_CHARACTERS = 130
AMOUNTS = {"<": "under", "<=": "at most", ">": "over", ">=": "at least", "=": "exactly", "!=": "other than"}
ENTITIES = {
    "CARDINAL": "a count",
    "DATE": "a date",
    "EMAIL": "an email address",
    "EVENT": "an event",
    "FAC": "a building or road",
    "GPE": "a country or city",
    "LOC": "a place",
    "MONEY": "an amount of money",
    "NORP": "a nationality or group",
    "NUMBER": "a number",
    "ORDINAL": "a rank such as first",
    "ORG": "an organisation",
    "PER": "a person's name",
    "PERCENT": "a percentage",
    "PERSON": "a person's name",
    "PRODUCT": "a product",
    "QUANTITY": "a measurement",
    "TIME": "a time",
    "URL": "a web address",
    "WORK_OF_ART": "a title",
}


def in_words(condition: c.Condition, concepts: Concepts) -> Markup:
    """What a document must do to match, such as: has <b>“great”</b> before <b>“price”</b>."""

    def clause(part: c.Condition) -> Markup:
        words = in_words(part, concepts)
        return Markup("({})").format(words) if isinstance(part, c.And | c.Or) else words

    match condition:
        case c.Or(parts) if condition.located:
            return "has " + Markup(" or ").join(_thing(part, concepts) for part in parts)
        case c.And(parts) if all(part.located for part in parts):
            return "has " + Markup(" and ").join(_thing(part, concepts) for part in parts)
        case c.And(parts) | c.Or(parts):
            return Markup(" and " if isinstance(condition, c.And) else " or ").join(map(clause, parts))
        case c.Not(part) if part.located:
            return "does not have " + _thing(part, concepts)
        case c.Not(part):
            return Markup("is not one that {}").format(clause(part))
        case c.Chain(parts, joins):
            steps = (_step(join, _thing(part, concepts)) for join, part in zip(joins, parts[1:], strict=True))
            return "has " + _thing(parts[0], concepts) + Markup(",").join(steps)
        case c.Starts(part):
            return "starts with " + _thing(part, concepts)
        case c.Count(part, comparison, value):
            return Markup("has {} {} {:g} times").format(_thing(part, concepts), AMOUNTS[comparison], value)
        case c.Statistic("words", comparison, value):
            return Markup("has <b>{} {:g} words</b>").format(AMOUNTS[comparison], value)
        case c.Statistic(name, comparison, value):
            share = "capitals" if name == "uppercase" else "letters"
            return Markup("is <b>{} {:g}% {}</b>").format(AMOUNTS[comparison], 100 * value, share)
        case c.Field(name, value):
            return Markup("has <b>“{}”</b> as its {}").format(value, name)
        case c.Similar(text):
            return Markup("says something like <b>“{}”</b>").format(text)
    return "has " + _thing(condition, concepts)


def marked(text: str, spans: list[tuple[int, int]], start: int = 0, end: int | None = None) -> Markup:
    """A stretch of text with <mark> around its spans, which are in order and apart."""
    end, pieces = len(text) if end is None else end, []
    for first, last in spans:
        if max(first, start) < min(last, end):
            first, last = max(first, start), min(last, end)
            pieces += [text[start:first], Markup("<mark>{}</mark>").format(text[first:last])]
            start = last
    return Markup("").join([*pieces, text[start:end]])


def excerpt(matcher: Matcher, condition: c.Condition, index: int, length: int = EXCERPT_CHARACTERS) -> Markup:
    """A line of a document, around the place where the most of a condition's matches can be seen."""
    text, spans = matcher.corpus[index], matcher.spans(condition, index)

    def in_view(span: tuple[int, int]) -> int:
        return len({text[a:b].lower() for a, b in spans[:50] if a >= span[0] and b <= span[0] + length * 0.7})

    anchor = max(spans[:50], key=in_view)[0] if spans else 0
    start = max(0, min(anchor - length // 4, len(text) - length))
    end = min(len(text), start + length)
    if start:
        start = max(start, text.find(" ", start, anchor) + 1)
    if end < len(text) and (space := text.rfind(" ", end - 20, end)) > 0:
        end = space
    return "…" * (start > 0) + marked(text, spans, start, end) + "…" * (end < len(text))


def _thing(part: c.Condition, concepts: Concepts) -> Markup:
    match part:
        case c.Phrase(text, exact):
            return Markup("<b>“{}”</b>{}").format(text, " in just that case" * exact)
        case c.Lemma(text):
            return Markup("a form of <b>“{}”</b>").format(text)
        case c.Regex(pattern, exact):
            return Markup("text that fits <b>/{}/</b>{}").format(pattern, " in just that case" * exact)
        case c.Entity(kind):
            return Markup("<b>{}</b>").format(ENTITIES.get(kind, f"a name of type {kind}"))
        case c.Concept(name):
            entries = concepts.get(name, ())
            listed = ", ".join([*entries[-ENTRIES_SHOWN:], *"…" * (len(entries) > ENTRIES_SHOWN)])
            return Markup("any <b>{}</b> word <i>({})</i>").format(name, listed or "none yet")
    return Markup("({})").format(Markup(" or ").join(_thing(child, concepts) for child in part.children))


def _step(join: c.Join, thing: Markup) -> Markup:
    if join.within == 0:
        words = Markup(" right before {}" if join.ordered else " next to {}").format(thing)
    else:
        words = Markup(" followed by {}" if join.ordered else " and {}").format(thing)
        words += f" within {join.within} word{'s' * (join.within != 1)}" if join.within else ""
    return words + " in the same sentence" * join.in_sentence
