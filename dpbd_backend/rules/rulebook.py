"""Rules and concepts as one readable file.

# A comment
concept praise:
    great
    /love[ds]?/

@item before @praise -> positive
off "song" -> spam
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

from dpbd_backend.errors import DpbdError
from dpbd_backend.rules.concepts import checked_name, entry_condition
from dpbd_backend.rules.conditions import Phrase, plain_or_quoted
from dpbd_backend.rules.rule import Rule

CONCEPT = re.compile(r"concept\s+(.+?)\s*:")
OFF = re.compile(r"off\s+")
ARROW = re.compile(r"""^(?:["@<(/]|\w+\().*\s->\s""")
INDENT = "    "


@dataclass
class Rulebook:
    concepts: dict[str, list[str]] = field(default_factory=dict)
    rules: dict[Rule, bool] = field(default_factory=dict)  # whether each is on

    @classmethod
    def parse(cls, text: str, source: str = "the rules") -> Rulebook:
        book, entries = cls(), None
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
            content = line.strip()
            try:
                if entries is not None and content and line[0] in " \t":
                    if entry_condition(content) == Phrase(content) and ARROW.search(content):
                        raise DpbdError(
                            "This looks like a rule, but is indented as a concept's entry. Unindent it."
                        )
                    entries.append(content)
                elif heading := CONCEPT.fullmatch(content):
                    name = json.loads(heading[1]) if heading[1].startswith('"') else heading[1]
                    entries = book.concepts.setdefault(checked_name(name), [])
                elif content and not content.startswith("#"):
                    off, entries = OFF.match(content), None
                    book.rules[Rule.parse(content[off.end() if off else 0 :])] = not off
            except (DpbdError, json.JSONDecodeError) as error:
                raise DpbdError(f"Line {number} of {source}: {error}") from None
        return book

    def __str__(self) -> str:
        """Sorted, so that a change to one rule is a change to one line."""
        blocks = [
            "\n".join(
                [f"concept {plain_or_quoted(name)}:", *(INDENT + entry for entry in self.concepts[name])]
            )
            for name in sorted(self.concepts)
        ]
        for on in (True, False):
            rules = sorted(
                (rule for rule in self.rules if self.rules[rule] == on), key=lambda r: (r.label, str(r))
            )
            blocks.append("\n".join(("" if on else "off ") + str(rule) for rule in rules))
        return "\n\n".join(filter(None, blocks)) + "\n"
