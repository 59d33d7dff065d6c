"""Parquet files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.table import Table, cell_text, quote


def read_parquet(data: bytes) -> Table:
    import pyarrow
    from pyarrow import parquet

    try:
        table = parquet.ParquetFile(pyarrow.BufferReader(data)).read().flatten()
    except (pyarrow.ArrowException, OSError) as error:
        raise DpbdError(f"This is not a readable Parquet file ({error}). Export it again.") from None
    columns: list[Sequence[str]] = list(map(_Column, table.column_names, table.columns))
    return Table(table.column_names, columns, range(1, table.num_rows + 1))


class _Column(Sequence[str]):
    """Turned into text only when used, as other columns may hold vectors or images."""

    def __init__(self, name: str, values: Any) -> None:
        self.name, self.values = name, values

    @cached_property
    def cells(self) -> list[str]:
        try:
            return [v.decode() if isinstance(v, bytes) else cell_text(v) for v in self.values.to_pylist()]
        except UnicodeDecodeError:
            raise DpbdError(
                f"The column {quote(self.name)} holds bytes that are not UTF-8 text. "
                "Name another with --text-column, or export the file without it."
            ) from None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.cells[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)
