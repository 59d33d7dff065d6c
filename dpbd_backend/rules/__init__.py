"""Rules: their values, their text form, and matching them on the index."""

from dpbd_backend.rules.candidate import Candidate
from dpbd_backend.rules.conditions import (
    And,
    Chain,
    Concept,
    Condition,
    Count,
    Entity,
    Field,
    Join,
    Lemma,
    Not,
    Or,
    Phrase,
    Regex,
    Similar,
    Starts,
    Statistic,
)
from dpbd_backend.rules.matching import Matcher
from dpbd_backend.rules.parser import RuleSyntaxError, parse_condition
from dpbd_backend.rules.rule import Rule

__all__ = [
    "And",
    "Candidate",
    "Chain",
    "Concept",
    "Condition",
    "Count",
    "Entity",
    "Field",
    "Join",
    "Lemma",
    "Matcher",
    "Not",
    "Or",
    "Phrase",
    "Regex",
    "Rule",
    "RuleSyntaxError",
    "Similar",
    "Starts",
    "Statistic",
    "parse_condition",
]
