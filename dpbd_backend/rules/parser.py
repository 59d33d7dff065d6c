"""Reads the rule language."""

from __future__ import annotations

import json
import math
import re
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from dpbd_backend.corpus.tokens import CHUNK
from dpbd_backend.errors import DpbdError
from dpbd_backend.rules import conditions as c
from dpbd_backend.rules.regexes import compiled

LONGEST_RULE = 10_000
DEEPEST_NESTING = 20

GRAMMAR = r"""
rule: any _ARROW (CLASS | string)
condition: any
?any: all (_OR all)*
?all: negation (_AND negation)*
?negation: _NOT negation -> negated | chain
?chain: atom join*
join: (BEFORE | NEAR) atom [_WITHIN NUMBER] [IN _SENTENCE]
?atom: "(" any ")" | phrase | regex
    | "exact" "(" (phrase | regex) ")" -> exact
    | "lemma" "(" phrase ")" -> lemma
    | "@" (NAME | string) -> concept
    | ENTITY -> entity
    | STARTS "(" any ")" -> starts
    | COUNT "(" any ")" COMPARISON NUMBER -> count
    | STATISTIC COMPARISON NUMBER -> statistic
    | "field" "(" string ")" "=" (string | NUMBER) -> field
    | "similar" "(" phrase "," NUMBER ")" -> similar
phrase: STRING
string: STRING
regex: REGEX

_ARROW: "->" | "→"
_OR: /or\b/i
_AND: /and\b/i
_NOT: /not\b/i
_WITHIN: /within\b/i
_SENTENCE: /sentence\b/i
IN: /in\b/i
BEFORE: /before\b/i
NEAR: /near\b/i
STARTS: "starts"
COUNT: "count"
STATISTIC: /(words|uppercase|letters)\b/
COMPARISON: /<=|>=|!=|==|<|>|=/
NUMBER: /-?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?/
STRING: /"(?:[^"\\]|\\.)*"/s | /“[^”]*”/
REGEX: /\/(?:[^\/\\\n]|\\.)+\//
ENTITY: /<[A-Za-z_]+>/
NAME: /\w+/
CLASS: /[^\s"“]+/
%ignore /\s+/
"""

# What to ask for, given the tokens that could have come next; the first that applies is used.
EXPECTATIONS = {
    "CLASS": "a class",
    "NAME": "a concept's name",
    "ENTITY": 'a condition, such as "some words" in quotes, @concept, <NUMBER> or /regex/',
    "COMPARISON": "a comparison, such as >= 3",
    "STRING": "text in double quotes",
    "NUMBER": "a number",
    "_SENTENCE": "the word sentence",
    "LPAR": "an opening bracket",
    "EQUAL": "an equals sign",
    "COMMA": "a comma and a threshold",
    "RPAR": "a closing bracket",
    "_ARROW": "and, or, before, near, or -> and a class",
    "_AND": "and, or, before or near",
}


class RuleSyntaxError(DpbdError):
    """A rule that cannot be read. `position` counts code points from its start."""

    def __init__(self, problem: str, text: str, position: int) -> None:
        self.problem, self.position = problem, position
        start = max(0, position - 60)
        excerpt = re.sub(r"\s", " ", text[start : position + 40])
        super().__init__(f"{problem}, at column {position + 1}:\n  {excerpt}\n  {' ' * (position - start)}^")


class _MisuseError(Exception):
    """Well-formed text that means nothing; its arguments are the problem and the token at fault."""


@lru_cache(maxsize=8192)
def parse_rule(text: str) -> tuple[c.Condition, str]:
    return _parse(text, "rule")


def parse_condition(text: str) -> c.Condition:
    """Read the part of a rule before its arrow."""
    return _parse(text, "condition")


def _parse(text: str, start: str) -> Any:
    if len(text) > LONGEST_RULE:
        problem = f"A rule may have {LONGEST_RULE:,} characters at most. Put long lists in a concept"
        raise RuleSyntaxError(problem, text, LONGEST_RULE)
    try:
        return _parser().parse(text, start=start)
    except _MisuseError as error:
        problem, token = error.args
        raise RuleSyntaxError(problem, text, token.start_pos if token else 0) from None
    except (UnexpectedCharacters, UnexpectedToken) as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        position = len(text.rstrip()) if ended else error.pos_in_stream or 0
        raise RuleSyntaxError(_problem(text, start, position), text, position) from None


def _problem(text: str, start: str, position: int) -> str:
    reading = _parser(building=False).parse_interactive(text[:position], start=start)
    reading.exhaust_lexer()
    acceptable = reading.accepts()
    if "STRING" in acceptable and text[position:].startswith(('"', "“")):
        return "This quotation mark is never closed"
    if "REGEX" in acceptable and text[position:].startswith("/"):
        return "This regex needs a pattern and a closing slash"
    expected = next((words for token, words in EXPECTATIONS.items() if token in acceptable), None)
    return f"Expected {expected or 'the end of the rule. Quote a class that has spaces'}"


@cache
def _parser(building: bool = True) -> Lark:
    builder = _Builder() if building else None
    return Lark(GRAMMAR, parser="lalr", start=["rule", "condition"], transformer=builder)


def _located(part: c.Condition, token: Token) -> c.Condition:
    if not part.located:
        raise _MisuseError(
            f"{token} needs words, concepts, entities or regexes, or several joined by or", token
        )
    return part


def _finite(token: Token) -> float:
    if not math.isfinite(float(token)):
        raise _MisuseError("This number is too large", token)
    return float(token)


def _shallow(condition: c.Condition) -> c.Condition:
    level: tuple[c.Condition, ...] = (condition,)
    for _ in range(DEEPEST_NESTING + 1):
        level = tuple(child for parent in level for child in parent.children)
    if level:
        raise _MisuseError(f"A rule may nest {DEEPEST_NESTING} deep at most. Split it into several", None)
    return condition


@v_args(inline=True)
class _Builder(Transformer):
    def rule(self, condition: c.Condition, label: str) -> tuple[c.Condition, str]:
        return _shallow(condition), str(label)

    def condition(self, condition: c.Condition) -> c.Condition:
        return _shallow(condition)

    def any(self, *parts: c.Condition) -> c.Or:
        return c.Or(parts)

    def all(self, *parts: c.Condition) -> c.And:
        return c.And(parts)

    def negated(self, part: c.Condition) -> c.Not:
        return c.Not(part)

    def join(self, word: Token, part: c.Condition, within: Token | None, in_sentence: Token | None) -> tuple:
        if within is not None and not (within.isdigit() and len(within) < 10):
            raise _MisuseError("within needs a whole number of tokens, such as 3", within)
        window = None if within is None else int(within)
        return word, c.Join(word.type == "BEFORE", window, in_sentence is not None), part

    def chain(self, first: c.Condition, *steps: tuple[Token, c.Join, c.Condition]) -> c.Chain:
        parts: list[c.Condition] = []
        joins: list[c.Join] = []
        for word, join, part in [(steps[0][0], None, first), *steps]:
            joins += [join] if join else []
            # A chain in brackets joins by its nearer end, just as if it had none.
            parts += part.parts if isinstance(part, c.Chain) else [_located(part, word)]
            joins += part.joins if isinstance(part, c.Chain) else []
        return c.Chain(tuple(parts), tuple(joins))

    def string(self, token: Token) -> str:
        if token.startswith("“"):
            return token[1:-1]
        try:
            return json.loads(token, strict=False)
        except ValueError:
            raise _MisuseError(r"Write a backslash in quotes as \\", token) from None

    def phrase(self, token: Token) -> c.Phrase:
        text = self.string(token)
        if not CHUNK.search(text):
            raise _MisuseError("There are no words between these quotes", token)
        return c.Phrase(text)

    def regex(self, token: Token) -> c.Regex:
        try:
            compiled(regex := c.Regex(token[1:-1]))
        except DpbdError as error:
            raise _MisuseError(str(error), token) from None
        return regex

    def exact(self, part: c.Phrase | c.Regex) -> c.Condition:
        return c.Phrase(part.text, True) if isinstance(part, c.Phrase) else c.Regex(part.pattern, True)

    def lemma(self, phrase: c.Phrase) -> c.Lemma:
        return c.Lemma(phrase.text)

    def concept(self, name: str) -> c.Concept:
        return c.Concept(str(name))

    def entity(self, token: Token) -> c.Entity:
        return c.Entity(token[1:-1].upper())

    def starts(self, word: Token, part: c.Condition) -> c.Starts:
        return c.Starts(_located(part, word))

    def count(self, word: Token, part: c.Condition, comparison: Token, value: Token) -> c.Count:
        return c.Count(_located(part, word), comparison.replace("==", "="), _finite(value))

    def statistic(self, name: Token, comparison: Token, value: Token) -> c.Statistic:
        if name != "words" and not 0 <= float(value) <= 1:
            raise _MisuseError(f"{name} is a share, so compare it with a number from 0 to 1", value)
        return c.Statistic(str(name), comparison.replace("==", "="), _finite(value))

    def field(self, name: str, value: str) -> c.Field:
        return c.Field(name, str(value))

    def similar(self, phrase: c.Phrase, threshold: Token) -> c.Similar:
        if not 0 < float(threshold) <= 1:
            raise _MisuseError("A similarity is above 0 and at most 1", threshold)
        return c.Similar(phrase.text, float(threshold))
