"""Users' regexes, run by RE2 in time linear in the text."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow.compute as pc
import re2

from dpbd_backend.corpus.strings import Strings
from dpbd_backend.errors import DpbdError
from dpbd_backend.rules.conditions import Regex

LONGEST_REGEX = 2_000
LARGEST_PROGRAM = 20_000  # RE2 instructions: repeats such as (a{1000}){1000} multiply them


@lru_cache(maxsize=1024)
def compiled(regex: Regex) -> Any:
    if len(regex.pattern) > LONGEST_REGEX:
        raise DpbdError(f"A regex may have {LONGEST_REGEX:,} characters at most. Split it into several")
    options = re2.Options()
    options.case_sensitive, options.log_errors = regex.exact, False
    try:
        program = re2.compile(regex.pattern, options)
        re2.compile(f"({regex.pattern})", options)  # as Arrow does, which an unclosed \Q would break
    except (re2.error, UnicodeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise DpbdError(
            f"This regex cannot be run ({cause}). Use RE2 syntax, which has no look-around or back-references"
        ) from None
    if program.programsize > LARGEST_PROGRAM:
        raise DpbdError("This regex is too large once its repeats are written out. Use smaller counts")
    return program


def matching_texts(regex: Regex, texts: Strings) -> np.ndarray:
    """Which texts match. Arrow runs the same engine over them all in one call."""
    compiled(regex)
    found = pc.match_substring_regex(texts.arrow(), regex.pattern, ignore_case=not regex.exact)
    return np.flatnonzero(found.to_numpy(zero_copy_only=False))


def every_match(regex: Regex, texts: Strings) -> tuple[np.ndarray, np.ndarray]:
    """The text (matches,) and the offsets (matches, 2) of each match that is not empty.

    Arrow does not report where matches are, so it fences each with a byte that UTF-8 never holds.
    """
    matching = matching_texts(regex, texts)
    if not len(matching):
        return matching, np.zeros((0, 2), dtype=np.int64)
    pattern = regex.pattern if regex.exact else f"(?i){regex.pattern}"
    fenced = pc.replace_substring_regex(texts.arrow().take(matching), pattern, b"\xff\\0\xff")
    starts = np.frombuffer(fenced.buffers()[1], np.int64, len(matching) + 1)
    utf8 = np.frombuffer(fenced.buffers()[2], np.uint8, starts[-1])
    high = np.flatnonzero(utf8 >= 0x80)
    fences = high[utf8[high] == 0xFF].reshape(-1, 2)
    uncounted = high[(utf8[high] == 0xFF) | (utf8[high] < 0xC0)]  # bytes that begin no code point
    rows = np.searchsorted(starts, fences[:, 0], "right") - 1
    firsts = starts - np.searchsorted(uncounted, starts)
    spans = fences - np.searchsorted(uncounted, fences) - firsts[rows, None]
    filled = spans[:, 0] < spans[:, 1]
    return matching[rows[filled]], spans[filled]


def regex_spans(regex: Regex, text: str) -> np.ndarray:
    """The offsets of each match that is not empty, shaped (matches, 2)."""
    spans = [found.span() for found in compiled(regex).finditer(text)]
    return np.array([(start, end) for start, end in spans if start < end], dtype=np.int64).reshape(-1, 2)
