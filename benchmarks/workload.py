"""Documents, highlights and rules in bulk, for the benchmarks that time the running service."""

from __future__ import annotations

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from dpbd_backend.files import read_documents

WORD = re.compile(r"\b[^\W\d_]{4,}\b")
SENTENCES_A_DOCUMENT = 4


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", help="any file of documents that dpbd reads")
    parser.add_argument("--documents", type=int, help="recombine its sentences into this many")
    parser.add_argument("--classes", type=int, default=2)
    parser.add_argument("--rules", type=int, default=500)
    return parser


def recombined(texts: list[str], count: int) -> list[str]:
    sentences = [sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+", text)]
    picks = np.random.default_rng(0).integers(len(sentences), size=(count, SENTENCES_A_DOCUMENT))
    return [" ".join(sentences[pick] for pick in row) for row in picks.tolist()]


def corpus(options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """The texts, and made-up classes: these benchmarks measure time alone."""
    texts = read_documents(options.file).texts
    texts = recombined(texts, options.documents) if options.documents else texts
    words = np.mean([len(text.split()) for text in texts[:10_000]])
    print(f"{len(texts):,} documents of {words:.0f} words, {options.classes} classes, {options.rules} rules")
    return texts, [f"class{number}" for number in range(options.classes)]


def keyword_rules(texts: list[str], classes: list[str], count: int) -> list[str]:
    counts = Counter(word for text in texts[:10_000] for word in sorted(set(WORD.findall(text.lower()))))
    words = [word for word, _ in counts.most_common(100 + count)[100:]]
    return [f'"{word}" -> {classes[number % len(classes)]}' for number, word in enumerate(words)]


def some_words(text: str, chance: random.Random, count: int = 2) -> list[re.Match]:
    words = list(WORD.finditer(text)) or list(re.finditer(r"\S+", text))
    return sorted(chance.sample(words, min(count, len(words))), key=re.Match.start)


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - start:.1f} s", flush=True)


def spread(seconds: list[float]) -> str:
    median, high = np.percentile(seconds, [50, 95])
    return f"median {1000 * median:.0f} ms, 95th percentile {1000 * high:.0f} ms, of {len(seconds)}"


def peak_megabytes(*parents: int) -> int:
    """The most memory that any one of these processes, or of their children, has held (Linux)."""
    children = (Path(f"/proc/{parent}/task").glob("*/children") for parent in parents)
    ids = [*parents, *(child for found in children for path in found for child in path.read_text().split())]
    statuses = "".join(Path(f"/proc/{number}/status").read_text() for number in ids)
    return max(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) // 1024
