"""Rules as Snorkel labelling functions that give the same votes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from dpbd_backend.corpus import Corpus
from dpbd_backend.corpus.embeddings import Embeddings
from dpbd_backend.corpus.encoder import DEFAULT_ENCODER, Encoder
from dpbd_backend.errors import DpbdError
from dpbd_backend.learning.label_model import require_snorkel
from dpbd_backend.rules import Concept, Entity, Field, Matcher, Rule, Similar
from dpbd_backend.rules.concepts import checked_entries
from dpbd_backend.rules.places import BUILT_IN_ENTITIES

if TYPE_CHECKING:
    from snorkel.labeling import LabelingFunction

MODULE = '''\
"""Snorkel labelling functions exported by dpbd. They need: pip install 'dpbd[snorkel]'

    votes = PandasLFApplier(lfs).apply(frame)

`frame` has a "text" column, and one for each field that a rule names. A vote is a position
in CLASSES, or -1 where the rule abstains.
"""

from dpbd_backend.learning.snorkel_export import labeling_functions

CLASSES = [
{classes}]

CONCEPTS = {{
{concepts}}}

RULES = [
{rules}]

lfs = labeling_functions(RULES, CLASSES, CONCEPTS, language={language!r}{encoder})
'''


def labeling_functions(
    rules: Iterable[Rule | str],
    classes: Sequence[str],
    concepts: Mapping[str, Sequence[str]] | None = None,
    language: str = "en",
    encoder: str = DEFAULT_ENCODER,
) -> list[LabelingFunction]:
    """One function for each distinct rule, named by its text, for rows with a `text` and any fields.

    The encoder is loaded only for rules that use `similar`.
    """
    require_snorkel()
    from snorkel.labeling import LabelingFunction

    from dpbd_backend.learning.snorkel_model import ABSTAIN

    parsed = _parsed(rules, classes)
    entries = {name: checked_entries(given) for name, given in (concepts or {}).items()}
    parts = [part for rule in parsed for part in rule.condition.walk()]
    fields = sorted({part.name for part in parts if isinstance(part, Field)})
    needs_entities = any(isinstance(part, Entity) and part.type not in BUILT_IN_ENTITIES for part in parts)
    model = Encoder(encoder) if _uses_similar(parsed) else None

    # Snorkel gives a row to each function in turn, so all of them share one index of it.
    @lru_cache(maxsize=1)
    def matcher(text: str, *values: str) -> Matcher:
        corpus = Corpus.build([text], language, {name: [v] for name, v in zip(fields, values, strict=True)})
        if needs_entities:
            corpus.find_entities()
        if model is None:
            return Matcher(corpus, entries)
        embeddings = Embeddings(corpus, model)
        embeddings.prepare(embeddings.blocks[0].name)
        return Matcher(corpus, entries, embeddings)

    def voter(rule: Rule) -> Callable[[Any], int]:
        matcher("", *[""] * len(fields)).check(rule.condition)
        label = list(classes).index(rule.label)

        def vote(row: Any) -> int:
            matches = matcher(*(_cell(row, name) for name in ("text", *fields))).documents(rule.condition)
            return label if len(matches) else ABSTAIN

        return vote

    return [LabelingFunction(str(rule), voter(rule)) for rule in parsed]


def render_module(
    rules: Iterable[Rule | str],
    classes: Sequence[str],
    concepts: Mapping[str, Sequence[str]] | None = None,
    language: str = "en",
    encoder: str = DEFAULT_ENCODER,
) -> str:
    """Python source, to be saved as UTF-8, whose `lfs` are these rules' labelling functions."""
    parsed = _parsed(rules, classes)
    used = {part.name for rule in parsed for part in rule.condition.walk() if isinstance(part, Concept)}
    # Users' text enters only through repr, so it is always a string literal.
    return MODULE.format(
        classes=_lines(repr(str(name)) for name in classes),
        concepts=_lines(
            f"{str(name)!r}: {[*map(str, (concepts or {}).get(name, ()))]!r}" for name in sorted(used)
        ),
        rules=_lines(repr(str(rule)) for rule in parsed),
        language=str(language),
        encoder=f", encoder={str(encoder)!r}" if _uses_similar(parsed) else "",
    )


def _parsed(rules: Iterable[Rule | str], classes: Sequence[str]) -> list[Rule]:
    parsed = list(dict.fromkeys(Rule.parse(rule) if isinstance(rule, str) else rule for rule in rules))
    for rule in parsed:
        if rule.label not in classes:
            raise DpbdError(f"The rule {rule} votes for an unknown class. Use one of: {', '.join(classes)}.")
    return parsed


def _uses_similar(rules: Iterable[Rule]) -> bool:
    return any(isinstance(part, Similar) for rule in rules for part in rule.condition.walk())


def _cell(row: Any, name: str) -> str:
    import pandas as pd

    try:
        # By key where possible: a pandas row's own attributes would hide columns such as "size".
        value = row[name] if isinstance(row, pd.Series | Mapping) else getattr(row, name)
    except (KeyError, AttributeError):
        raise DpbdError(f"The rules read a column called {name!r}. Add it to the data.") from None
    return "" if pd.isna(value) else str(value)


def _lines(items: Iterable[str]) -> str:
    return "".join(f"    {item},\n" for item in items)
