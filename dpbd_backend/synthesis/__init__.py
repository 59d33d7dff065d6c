"""From one demonstration to ranked candidate rules (Ruler: Evensen, Ge and Demiralp 2020)."""

from dpbd_backend.synthesis.filing import file_highlights
from dpbd_backend.synthesis.ranking import Knowledge
from dpbd_backend.synthesis.synthesizer import synthesize

__all__ = ["Knowledge", "file_highlights", "synthesize"]
