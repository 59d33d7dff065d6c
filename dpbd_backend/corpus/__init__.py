"""Documents as arrays: tokens, the positional index and embeddings."""

from dpbd_backend.corpus.corpus import Corpus
from dpbd_backend.corpus.shard import Shard
from dpbd_backend.corpus.tokens import Tokeniser, term_of

__all__ = ["Corpus", "Shard", "Tokeniser", "term_of"]
