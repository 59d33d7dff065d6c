"""Many strings in two arrays, so that they can be memory-mapped."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa


class Strings(Sequence[str]):
    """UTF-8 bytes end to end, and where each string starts: Arrow's layout."""

    def __init__(self, utf8: np.ndarray, starts: np.ndarray) -> None:
        self.utf8 = utf8
        self.starts = starts

    @classmethod
    def pack(cls, strings: Iterable[str]) -> Strings:
        # A lone surrogate becomes "?", which keeps every offset.
        encoded = [string.encode("utf-8", "replace") for string in strings]
        starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), dtype=np.uint8), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: Any) -> Any:
        return self.utf8[self.starts[index] : self.starts[index + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrow().to_pylist())

    def arrow(self) -> pa.LargeStringArray:
        return pa.LargeStringArray.from_buffers(len(self), pa.py_buffer(self.starts), pa.py_buffer(self.utf8))

    def find(self, string: str) -> int | None:
        """Where a string is, given that the strings are sorted."""
        index = bisect_left(self, string)
        return index if index < len(self) and self[index] == string else None
