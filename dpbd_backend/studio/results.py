"""Annotation results to evidence, and our hints to prediction results.

A result is whatever a browser or a script sent, so nothing here assumes that it is well formed.
"""

from __future__ import annotations

import zlib
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any

from dpbd_backend.evidence import Demonstration, Link, Span, Verdict
from dpbd_backend.rules import Concept, Entity, Matcher
from dpbd_backend.rules.concepts import LONGEST_NAME, checked_name
from dpbd_backend.rules.places import BUILT_IN_ENTITIES
from dpbd_backend.studio.api import Json
from dpbd_backend.studio.config import PLAIN_LABEL
from dpbd_backend.studio.layout import PART_SEPARATOR, Layout

MOST_HINTS = 12
MOST_SPANS = 200
GRADES = (Verdict.PROBABLY, Verdict.PROBABLY_NOT, Verdict.UNSURE)
CONCEPT_NOTE = "concept: "


def choice_id(rule: str, grade: Verdict | None = None) -> str:
    """Opaque, since Label Studio would expand a `$word` in a rule's text."""
    return f"r{zlib.crc32(rule.encode()):08x}" + (f" {grade}" if grade else "")


def choices_result(control: str, layout: Layout, chosen: Sequence[str]) -> list[Json]:
    target = layout.label_target if control == layout.label else layout.parts[0].name
    result = {"from_name": control, "to_name": target, "type": "choices"}
    return [result | {"value": {"choices": list(chosen)}}] if chosen else []


def read_demonstration(result: Any, layout: Layout, index: int, texts: Sequence[str]) -> Demonstration | None:
    """None if no class was picked. Hints count only where the person linked them, and so made them theirs."""
    label = next((name for name in _chosen(result, layout.label) if name in layout.classes), None)
    if label is None:
        return None
    relations = [
        (str(item.get("from_id")), str(item.get("to_id")), item.get("direction"))
        for item in _items(result)
        if item.get("type") == "relation"
    ]
    linked = {end for source, target, _ in relations for end in (source, target)}
    spans = dict(list(_spans(result, layout, texts, linked))[:MOST_SPANS])
    order = {region: position for position, region in enumerate(spans)}
    links = [
        Link(*((order[b], order[a]) if direction == "left" else (order[a], order[b])), direction != "bi")
        for a, b, direction in relations
        if a in order and b in order and a != b
    ]
    return Demonstration(index, label, tuple(spans.values()), tuple(links[:MOST_SPANS]))


def read_verdicts(
    result: Any, layout: Layout, rules: Sequence[str], ticked_for_them: Collection[str], proposed: bool
) -> list[Verdict]:
    """A verdict for each rule on a helper task."""
    chosen, verdicts = set(_chosen(result, layout.rules)), []
    for rule in rules:
        grades = [grade for grade in GRADES if choice_id(rule, grade) in chosen]
        if grades:
            verdicts.append(grades[0] if len(grades) == 1 else Verdict.UNSURE)
        elif choice_id(rule) in chosen:
            verdicts.append(Verdict.PROBABLY if rule in ticked_for_them else Verdict.ACCEPT)
        else:
            # On a review, a rule may be left out merely because another says the same.
            verdicts.append(Verdict.REJECT if proposed else Verdict.PROBABLY_NOT)
    return verdicts


def hint_results(matcher: Matcher, index: int, layout: Layout, texts: Sequence[str]) -> list[Json]:
    """Marks on a queued document where concepts and entities match."""
    corpus = matcher.corpus
    kinds = list(BUILT_IN_ENTITIES)
    if corpus.entities_ready():
        kinds = corpus.entities[corpus.locate(index)[0]].types() + kinds
    notes = [(Concept(name), CONCEPT_NOTE + name) for name in matcher.concepts]
    results, taken, text = list[Json](), list[tuple[int, int]](), corpus[index]
    for condition, note in [*notes, *((Entity(kind), f"entity: {kind}") for kind in kinds)]:
        for start, end in matcher.spans(condition, index):
            # "One" and "first" are numbers too, but marking them would only distract.
            idle = note.startswith("entity") and text[start:end].isalpha() and text[start:end].islower()
            if idle or len(taken) == MOST_HINTS or any(start < b and a < end for a, b in taken):
                continue
            for part, part_text, offset in zip(layout.parts, texts, _offsets(texts), strict=True):
                if offset <= start and end <= offset + len(part_text):
                    taken.append((start, end))
                    value = {"start": start - offset, "end": end - offset, "text": text[start:end]}
                    region = {
                        "id": f"hint{start}",
                        "from_name": part.hints,
                        "to_name": part.name,
                        "type": "labels",
                    }
                    results.append(
                        region | {"value": value | {"labels": ["known"]}, "meta": {"text": [note]}}
                    )
    return results


def _spans(result: Any, layout: Layout, texts: Sequence[str], linked: set[str]) -> Iterator[tuple[str, Span]]:
    typed_in = {part.concept for part in layout.parts}
    typed = {
        str(item.get("id")): name
        for item in _items(result)
        if str(item.get("from_name")) in typed_in
        for name in _strings(item["value"].get("text"))
    }
    for part, text, offset in zip(layout.parts, texts, _offsets(texts), strict=True):
        for number, item in enumerate(_items(result)):
            region, value = str(item.get("id", number)), item["value"]
            if item.get("from_name") == part.spans:
                names = _strings(value.get("labels"))
            elif item.get("from_name") == part.hints and (region in linked or region in typed):
                notes = _strings(item["meta"].get("text")) if isinstance(item.get("meta"), dict) else []
                names = [note.removeprefix(CONCEPT_NOTE) for note in notes if note.startswith(CONCEPT_NOTE)]
            else:
                continue
            start, end = value.get("start"), value.get("end")
            if type(start) is int and type(end) is int and _still_there(text, start, end, value.get("text")):
                concept = _concept([typed.get(region, ""), *names])
                yield region, Span(offset + max(start, 0), offset + min(end, len(text)), concept)


def _still_there(text: str, start: int, end: int, recorded: Any) -> bool:
    """Whether a span lies in the text, and on its own words even if the task was edited since."""
    words = text[max(start, 0) : max(end, 0)]
    # Label Studio records a line break as a backslash and an n, so such spans cannot be compared.
    comparable = isinstance(recorded, str) and recorded and "\\n" not in recorded and words.isprintable()
    return bool(words.strip()) and (not comparable or recorded.strip() == words.strip())


def _concept(names: list[str]) -> str | None:
    usable = (name.strip().lstrip("@").strip()[:LONGEST_NAME] for name in names)
    return next((checked_name(name) for name in usable if name.strip("@ ") and name != PLAIN_LABEL), None)


def _offsets(texts: Sequence[str]) -> list[int]:
    return list(accumulate((len(text) + len(PART_SEPARATOR) for text in texts[:-1]), initial=0))


def _chosen(result: Any, control: str) -> list[str]:
    given = (item["value"].get("choices") for item in _items(result) if item.get("from_name") == control)
    return [choice for choices in given for choice in _strings(choices)]


def _items(result: Any) -> list[Json]:
    items = [item for item in result if isinstance(item, dict)] if isinstance(result, list) else []
    return [item if isinstance(item.get("value"), dict) else item | {"value": {}} for item in items]


def _strings(values: Any) -> list[str]:
    listed = values if isinstance(values, list) else [values]
    return [value.encode("utf-8", "replace").decode() for value in listed if isinstance(value, str)]
