"""A project's choices of method."""

from __future__ import annotations

from dataclasses import dataclass, field

from dpbd_backend.errors import DpbdError

MODES = ("default", "verified", "confident", "bounded")
END_MODELS = ("default", "bag-of-words")


@dataclass(frozen=True)
class Options:
    """Plain JSON values: `Options(**json.loads(json.dumps(asdict(options))))` is equal to `options`."""

    mode: str = "default"  # which proposals are asked about, and whether unseen ones vote
    label_model: str = "default"
    end_model: str = "default"
    encoder: str = "default"  # a hub name, a folder, several joined by "+", or "none"
    descriptions: dict[str, str] = field(default_factory=dict)  # class -> what it means

    def __post_init__(self) -> None:
        from dpbd_backend.learning.label_model import label_model  # keeps NumPy out of --help

        label_model(self.label_model)
        for what, given, known in (("mode", self.mode, MODES), ("end model", self.end_model, END_MODELS)):
            if given not in known:
                raise DpbdError(f"There is no {what} called {given!r}. Choose from: {', '.join(known)}.")
        if self.encoder is None:
            object.__setattr__(self, "encoder", "none")
        if not isinstance(self.encoder, str) or not self.encoder.strip():
            raise DpbdError(f"The encoder is {self.encoder!r}. Give a hub name, a folder, default or none.")
        texts = self.descriptions.values() if isinstance(self.descriptions, dict) else [None]
        if not all(isinstance(text, str) for text in texts):
            raise DpbdError('The descriptions need a text for each class, such as {"spam": "adverts"}.')
