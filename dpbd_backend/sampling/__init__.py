"""What to ask next."""

from dpbd_backend.sampling.items import Document, Question

__all__ = ["Document", "Question"]
