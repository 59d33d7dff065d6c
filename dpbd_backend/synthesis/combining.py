"""Drafts that use several highlights."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise, product
from math import prod

from dpbd_backend.rules import And, Chain, Join, Or
from dpbd_backend.synthesis.draft import TRUST_STOP_WORDS, Draft
from dpbd_backend.synthesis.highlights import Highlight, Reading

MOST_COMBINED = 5  # unlinked highlights that are tried together
MOST_LINKS = 4
LONGEST_CHAIN = 4
WINDOWS = (3, 5, 10)


@dataclass(frozen=True)
class Operand:
    """A highlight, and the few drafts that may stand for it in a larger rule, best first."""

    highlight: Highlight
    drafts: tuple[Draft, ...]

    @property
    def place(self) -> tuple[int, int, str]:
        return self.highlight.first, self.highlight.last, self.highlight.concept or ""


Edge = tuple[Operand, Operand, bool]  # in the order of the text, and whether the link was directed


def unlinked(operands: Sequence[Operand]) -> Iterator[Draft]:
    """`and` and `or` of the operands, which come best first."""
    firsts = {operand.drafts[0].condition: operand.drafts[0] for operand in operands}
    best = [draft for draft in firsts.values() if draft.trust > TRUST_STOP_WORDS][:MOST_COMBINED]
    for pair in combinations(best, 2):
        # Nobody said that these belong together, so the pair is no more faithful than each alone.
        yield replace(_all_of(pair), used=0.8 * min(draft.used for draft in pair))
        yield _any_of(pair)
    for count in range(3, len(best) + 1):
        yield _any_of(best[:count])


def linked(reading: Reading, edges: Sequence[Edge]) -> Iterator[Draft]:
    """Every way to read each link, and each chain of links."""
    for edge in edges[:MOST_LINKS]:
        for drafts in product(edge[0].drafts, edge[1].drafts):
            yield from _related(reading, drafts, [edge])
    for path in _paths(edges)[:MOST_LINKS]:
        operands = [path[0][0], *(edge[1] for edge in path)]
        for choice in (0, -1):
            yield from _related(reading, [operand.drafts[choice] for operand in operands], path)


def _related(reading: Reading, drafts: Sequence[Draft], path: Sequence[Edge]) -> Iterator[Draft]:
    both = _all_of(drafts)
    used, parts = both.used + len(path), tuple(draft.condition for draft in drafts)
    if len(set(parts)) == len(parts):
        yield Draft(both.condition, both.size, used - 0.2, both.trust, linked=True)
    facing = [(left.highlight.last - 1, right.highlight.first) for left, right, _ in path]
    gap = max(right - left - 1 for left, right in facing)
    windows = [window for window in WINDOWS if window >= gap]
    scopes: list[tuple[int | None, bool]] = [(windows[0], False)] if windows else []
    if all(reading.sentences[left] == reading.sentences[right] for left, right in facing):
        scopes.append((None, True))
    directed = [edge[2] for edge in path]
    orders = [directed, [False] * len(path)] if any(directed) else [directed]
    for order in orders:
        # With no window, `near` says no more than `and` does, unless one thing is wanted twice.
        anywhere = [(None, False)] if any(order) or len(set(parts)) < len(parts) else []
        for within, in_sentence in [*anywhere, *scopes]:
            chain = Chain(parts, tuple(Join(ordered, within, in_sentence) for ordered in order))
            narrow = within is not None or in_sentence
            # Closeness is what a link usually means, so a narrow rule is surer, though less general.
            trust = both.trust + (1 - both.trust) * 0.2 * narrow
            faithful = used if order is directed else used - 0.2
            yield Draft(chain, both.size * (0.9 if narrow else 1), faithful, trust, linked=True)


def _paths(edges: Sequence[Edge]) -> list[list[Edge]]:
    """Runs of links in which each starts where the last ended, and that no other link leads into."""
    paths = []
    for edge in edges:
        if all(edge[0] != other[1] for other in edges):
            path = [edge]
            while len(path) < LONGEST_CHAIN - 1 and (onward := [e for e in edges if e[0] == path[-1][1]]):
                path.append(onward[0])
            paths.append(path)
    # Two links that share their first or last highlight also join three, if less exactly.
    for one, other in combinations(edges[:MOST_LINKS], 2):
        if (one[0] == other[0]) != (one[1] == other[1]):
            ordered = sorted({*one[:2], *other[:2]}, key=lambda operand: operand.place)
            paths.append([(left, right, one[2] and other[2]) for left, right in pairwise(ordered)])
    return [path for path in paths if len(path) > 1]


def _all_of(drafts: Sequence[Draft]) -> Draft:
    # The parts overlap in what they tell, so each further one adds only some of its trust.
    trusts = sorted((draft.trust for draft in drafts), reverse=True)
    doubt = (1 - trusts[0]) * prod(1 - (trust - TRUST_STOP_WORDS) for trust in trusts[1:])
    condition = And(tuple(draft.condition for draft in drafts))
    return Draft(condition, prod(draft.size for draft in drafts), sum(d.used for d in drafts), 1 - doubt)


def _any_of(drafts: Sequence[Draft]) -> Draft:
    # One bad part spoils the whole, and a person cannot accept the rest without it.
    trust = min(draft.trust for draft in drafts) * 0.9 ** (len(drafts) - 1)
    condition = Or(tuple(draft.condition for draft in drafts))
    return Draft(condition, sum(draft.size for draft in drafts), max(d.used for d in drafts), trust)
