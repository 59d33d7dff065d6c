"""One language's tokens, lemmas and token kinds, from spaCy's blank pipeline."""

from __future__ import annotations

import re
import unicodedata
from enum import IntFlag
from functools import cache, cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Any

from dpbd_backend.errors import DpbdError

# Invisible marks that scraped text is full of. Left in, they would glue themselves to words.
INVISIBLE = "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufe0f\x00"
CHUNK = re.compile(rf"[^\s{INVISIBLE}]+")
# spaCy's affix search is quadratic in a chunk's length, and no word or address is this long.
LONGEST_CHUNK = 300
GLUED_PUNCTUATION = re.compile(r'[!"()*,./:;<=>?\[\]{|}~\U0001f300-\U0001faff\u2600-\u27bf]+')
WORD_IN_PUNCTUATION = re.compile(r'([("]*)([^\W\d_]{3,})([.,!?;:)"]*)')
STAND_IN = "qzqz"
TWO_LETTERS = re.compile(r"[^\W\d_]{2}")
# spaCy takes any short ending for a domain, and so "good.but" for an address.
ADDRESS = re.compile(
    r"://|^www\.|\.[a-z]{2,}/|\.(com|org|net|edu|gov|info|biz|io|co|ly|tv|uk|de|fr|es|nl|ru|cn|jp|br|ca|au|eu)$",
    re.IGNORECASE,
)
# Han and kana, which are written with no spaces between words.
UNSPACED_CHARACTER = re.compile("([\u3041-\u30ff\u3400-\u4dbf\u4e00-\u9fff])")
CONTRACTION_TAIL = re.compile(r"n't|'\w{1,2}")


class Kind(IntFlag):
    """What a token is, as far as its own characters tell."""

    WORD = 1
    PUNCTUATION = 2
    ENDS_SENTENCE = 4
    URL = 8
    EMAIL = 16
    NUMBER = 32


def term_of(form: str) -> str:
    """A token as rules see it: in lower case, with one spelling for accents and apostrophes."""
    return unicodedata.normalize("NFC", form.lower().replace("’", "'"))


class Tokeniser:
    """Splits each run of non-space characters on its own, so a corpus costs only its distinct runs."""

    def __init__(self, language: str) -> None:
        import spacy  # takes over a second, and reading an index does not need it

        self.language = language
        try:
            self._pipeline = spacy.blank(language)
        except ImportError as error:
            raise DpbdError(
                f"spaCy cannot split the language {language!r} into words. Give a code such as en, de or zh "
                f"(xx suits any language with spaces), or install what spaCy asks for: {error}"
            ) from error
        # Words that spaCy treats specially, such as "gonna" and "etc."; None where it has no such rules.
        rules = getattr(self._pipeline.tokenizer, "rules", None)
        self._special_words = None if rules is None else {rule.lower().rstrip(".") for rule in rules}
        self._around_a_word = lru_cache(4096)(self._split_around)
        self._sentence_enders = frozenset(spacy.pipeline.Sentencizer.default_punct_chars)
        self._like_url = self._pipeline.vocab.lex_attr_getters[spacy.attrs.LIKE_URL]
        self._is_email = self._pipeline.vocab.lex_attr_getters[spacy.attrs.LIKE_EMAIL]
        self._is_number = self._pipeline.vocab.lex_attr_getters[spacy.attrs.LIKE_NUM]
        # Only token boundaries are read, so spare spaCy from describing every new word.
        self._pipeline.vocab.lex_attr_getters = {}
        self.stop_words: frozenset[str] = frozenset(self._pipeline.Defaults.stop_words)

    @staticmethod
    @cache
    def of(language: str) -> Tokeniser:
        return Tokeniser(language)

    @property
    def spaced(self) -> bool:
        """Whether the language puts spaces between its words."""
        return bool(self._pipeline.Defaults.writing_system.get("has_letters", True))

    def forms(self, text: str) -> list[str]:
        """A text's tokens as they are written."""
        return [form for chunk in CHUNK.findall(text) for form in self.split(chunk)]

    def split(self, chunk: str) -> list[str]:
        """The tokens of a run of non-space characters; joined, they give it back."""
        lower = chunk.lower()
        if self._special_words is not None:
            if not chunk.isascii() and len(runs := UNSPACED_CHARACTER.split(chunk)) > 1 and len(chunk) > 1:
                return [form for run in runs if run for form in self.split(run)]
            if chunk.isalpha() and lower not in self._special_words:
                return [chunk]
            if (found := WORD_IN_PUNCTUATION.fullmatch(chunk)) and found[
                2
            ].lower() not in self._special_words:
                before, after = self._around_a_word(found[1], found[3])
                return [*before, found[2], *after]
            if len(chunk) > LONGEST_CHUNK:
                return self._unglued(chunk)
        return self._by_spacy(chunk)

    def _split_around(self, before: str, after: str) -> tuple[list[str], list[str]]:
        """Punctuation splits the same way around any ordinary word, so spaCy is asked once for all of them."""
        forms = self._by_spacy(f"{before}{STAND_IN}{after}")
        return forms[: forms.index(STAND_IN)], forms[forms.index(STAND_IN) + 1 :]

    def _by_spacy(self, chunk: str) -> list[str]:
        lower = chunk.lower()
        cuts = self._cuts(chunk)
        if lower != chunk and len(lower) == len(chunk):
            # Case must not hide a boundary, or "don't" would miss DON'T.
            cuts |= self._cuts(lower)
        return [form for start, end in pairwise(sorted(cuts)) for form in self._unglued(chunk[start:end])]

    def lemma(self, term: str) -> str:
        return term_of(self._lemmas.get(term) or self._lemmas.get(term.capitalize()) or term)

    def kind(self, form: str) -> Kind:
        if form.isalpha():
            return Kind.WORD | Kind.NUMBER if self._is_number(form) else Kind.WORD
        if not any(character.isalnum() for character in form):
            ends = self._sentence_enders.issuperset(form) and not form.startswith("..")
            if ends:
                return Kind.PUNCTUATION | Kind.ENDS_SENTENCE
            return Kind.PUNCTUATION if unicodedata.category(form[0]).startswith("P") else Kind(0)
        if self._is_email(form):
            return Kind.WORD | Kind.EMAIL
        if "." in form and ADDRESS.search(form) and self._like_url(form.lower()):
            return Kind.WORD | Kind.URL
        if self._is_number(form):
            return Kind.WORD | Kind.NUMBER
        return Kind(0) if CONTRACTION_TAIL.fullmatch(term_of(form)) else Kind.WORD

    def _cuts(self, chunk: str) -> set[int]:
        ends = accumulate(self._pipeline.tokenizer(chunk).to_array("LENGTH").tolist())
        return {0, len(chunk), *(end for end in ends if end < len(chunk))}

    def _unglued(self, form: str) -> list[str]:
        """Part words that hasty typing joined, as in "great!!!love" or "sad:(", which spaCy leaves whole."""
        marks = [cut for mark in GLUED_PUNCTUATION.finditer(form) for cut in mark.span()]
        if not marks or not TWO_LETTERS.search(form) or self.kind(form) & (Kind.URL | Kind.EMAIL):
            return [form]
        return [form[start:end] for start, end in pairwise(sorted({0, len(form), *marks}))]

    @cached_property
    def _lemmas(self) -> dict[str, str]:
        from spacy.util import load_language_data, registry

        tables: dict[str, Any] = (
            registry.lookups.get(self.language) if self.language in registry.lookups else {}
        )
        lookup = load_language_data(tables["lemma_lookup"]) if "lemma_lookup" in tables else {}
        return {word: lemma if isinstance(lemma, str) else lemma[0] for word, lemma in lookup.items()}
