"""Whether an encoder suits a corpus."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from importlib import import_module

from dpbd_backend.corpus.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Encoder

DOCUMENTS_CHECKED = 300
RIVAL_LANGUAGES = ("ca", "cs", "da", "de", "es", "fi", "fr", "id", "it", "nl", "pl", "pt", "ro", "sv", "tr")
LETTERS = re.compile(r"[^\W\d_]+")


def objection(encoder: Encoder, language: str, texts: Sequence[str]) -> str | None:
    """Why the encoder should not read these texts, as a clause; None if it may."""
    cards = [["en"]] if encoder.name == DEFAULT_ENCODER else [net.languages() for net in encoder.networks]
    advice = f"for other languages, set the encoder to {MULTILINGUAL_ENCODER}"
    for known in filter(None, cards):
        if "multilingual" in known:
            continue
        if language not in known:
            return f"the encoder does not know the language {language!r}; {advice}"
        if known == ["en"] and not seems_english(texts):
            return (
                f"the encoder knows only English, and the documents seem to be in another language; {advice}"
            )
    return None


def seems_english(texts: Sequence[str]) -> bool:
    """False if most letters are of another script, or another language's stop words are commoner."""
    spread = range(0, len(texts), len(texts) // DOCUMENTS_CHECKED + 1)
    words = [word for index in spread for word in LETTERS.findall(texts[index][:300].lower())]
    letters = "".join(words)
    if 2 * sum("LATIN" in unicodedata.name(letter, "") for letter in letters) < len(letters):
        return False

    def stop_words_found(language: str) -> int:
        stop_words = import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS
        return sum(word in stop_words for word in words if len(word) > 1)

    # Terse English, such as product titles, has few stop words of any language.
    return max(map(stop_words_found, RIVAL_LANGUAGES)) <= max(stop_words_found("en"), 0.1 * len(words))
