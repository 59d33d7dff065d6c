"""A trained end model that stands alone: texts in, probabilities out."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from dpbd_backend.corpus import Tokeniser
from dpbd_backend.corpus.embeddings import Vectors
from dpbd_backend.corpus.encoder import Encoder
from dpbd_backend.errors import DpbdError
from dpbd_backend.learning.lexicon import Bags, Lexicon, Tokens
from dpbd_backend.learning.linear import Weights, softmax
from dpbd_backend.learning.projection import Projection

TEXTS_AT_ONCE = 5_000


@dataclass(frozen=True, eq=False)
class Embedded:
    """The part of a model that reads embeddings."""

    encoder: str
    encode: Callable[[Sequence[str]], Vectors]
    projection: Projection
    weights: Weights


@dataclass(frozen=True, eq=False)
class Model:
    classes: list[str]
    language: str
    lexicon: Lexicon
    plain: Weights  # on lexical features alone: the whole model, or its likeness if it has embeddings
    embedded: Embedded | None = None

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, classes), with columns in the order of `classes`."""
        given, texts = texts, list(texts)
        if isinstance(given, str) or not all(isinstance(text, str) for text in texts):
            raise DpbdError("The texts are not a list of strings. Give one string for each document.")
        runs = (self._scores(texts[at : at + TEXTS_AT_ONCE]) for at in range(0, len(texts), TEXTS_AT_ONCE))
        return np.vstack([np.zeros((0, len(self.classes)), np.float32), *map(softmax, runs)])

    def strongest_features(self, text: str, n: int = 8, label: str | None = None) -> list[tuple[str, float]]:
        """The words and pairs that most favour a class, each with the log odds it adds. Loads no encoder.

        The class is by default the one that the words favour.
        """
        tokens = Tokens.of_texts([text], Tokeniser.of(self.language))
        bags = self.lexicon.read(tokens)
        columns = bags.weights.indices
        parts = bags.weights.data[:, None] * (bags.spelling[columns] @ self.plain.lexical)
        if label is not None and label not in self.classes:
            raise DpbdError(f"There is no class {label!r}. Use one of: {', '.join(self.classes)}.")
        chosen = (
            (parts.sum(axis=0) + self.plain.bias).argmax() if label is None else self.classes.index(label)
        )
        favour = parts[:, chosen] - np.delete(parts, chosen, axis=1).mean(axis=1)
        best = [row for row in np.argsort(-favour, kind="stable")[:n] if favour[row] > 0]
        return [(self.lexicon.name(tokens, columns[row]), float(favour[row])) for row in best]

    def save(self, folder: Path | str) -> None:
        """Write `model.json` and `arrays.npz`. The encoder is named, not copied."""
        lexicon, embedded = self.lexicon, self.embedded
        parts: dict[str, object] = {"plain": self.plain}
        if embedded:
            parts |= {"projection": embedded.projection, "weights": embedded.weights}
        arrays = {f"{part}.{name}": array for part in parts for name, array in vars(parts[part]).items()}
        if lexicon.rarities is not None:
            arrays["rarities"] = lexicon.rarities
        encoder = embedded and embedded.encoder
        described = {
            "classes": self.classes,
            "language": self.language,
            "encoder": str(Path(encoder).resolve()) if encoder and Path(encoder).is_dir() else encoder,
            "words": lexicon.words,
            "pieces": lexicon.pieces,
        }
        Path(folder).mkdir(parents=True, exist_ok=True)
        np.savez(Path(folder, "arrays.npz"), pairs=lexicon.pairs, **arrays)
        Path(folder, "model.json").write_text(json.dumps(described), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path | str) -> Model:
        try:
            described = json.loads(Path(folder, "model.json").read_text(encoding="utf-8"))
            with Path(folder, "arrays.npz").open("rb") as file:
                return cls._assembled(described, dict(np.load(file)))
        except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
            raise DpbdError(
                f"{folder} does not hold a whole model ({error}). Give the folder that an export wrote."
            ) from error

    @classmethod
    def _assembled(cls, described: dict, arrays: dict[str, np.ndarray]) -> Model:
        def part(prefix: str) -> dict[str, np.ndarray]:
            return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}

        lexicon = Lexicon(described["words"], arrays["pairs"], described["pieces"], arrays.get("rarities"))
        model = cls(described["classes"], described["language"], lexicon, Weights(**part("plain.")))
        if not (name := described["encoder"]):
            return model
        learnt = Projection(**part("projection.")), Weights(**part("weights."))
        return replace(model, embedded=Embedded(name, Encoder(name).encode, *learnt))

    def _scores(self, texts: Sequence[str]) -> np.ndarray:
        bags: Bags = self.lexicon.read(Tokens.of_texts(texts, Tokeniser.of(self.language)))
        if not self.embedded:
            return bags.scores(self.plain.lexical) + self.plain.bias
        dense = self.embedded.projection.of_documents(self.embedded.encode(texts))
        weights = self.embedded.weights
        return dense @ weights.dense + bags.scores(weights.lexical) + weights.bias
