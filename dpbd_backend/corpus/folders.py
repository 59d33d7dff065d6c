"""Folders of derived data that appear whole or not at all, and notice damage."""

from __future__ import annotations

import json
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CHECKSUMS = "checksums.json"


@contextmanager
def published(folder: Path) -> Iterator[Path]:
    """Yield a draft folder, and give it its name once it is written. The first writer wins."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=folder.parent))
    try:
        yield draft
        (draft / CHECKSUMS).write_text(json.dumps(_checksums(draft)))
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def usable(folder: Path) -> bool:
    """Whether a published folder is there and whole. A damaged one is removed, to be built again."""
    if not folder.is_dir():
        return False
    try:
        whole = json.loads((folder / CHECKSUMS).read_text()) == _checksums(folder)
    except (FileNotFoundError, ValueError):
        whole = False
    if not whole:
        shutil.rmtree(folder, ignore_errors=True)
    return whole


def _checksums(folder: Path) -> dict[str, int]:
    files = [path for path in folder.rglob("*") if path.is_file() and path != folder / CHECKSUMS]
    return {path.relative_to(folder).as_posix(): zlib.crc32(path.read_bytes()) for path in files}
