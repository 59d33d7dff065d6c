"""The order of the stream. Label Studio serves the lowest prediction score first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import httpx

from dpbd_backend.studio.api import Json, Studio, StudioError

MODEL_VERSION = "dpbd queue"
LABELS_VERSION = "dpbd labels"
UNCERTAINTY_SAMPLING = "Uncertainty sampling"
REVIEW_SCORE = 0.0
FIRST_SCORE = 0.9
STEP = 1e-7  # each write takes one step down, so the scores last for nine million writes


def new_scores(front: Sequence[int], back: Sequence[int], current: Mapping[int, float]) -> dict[int, float]:
    """The fewest scores to write so that the tasks in `front` come first, in order.

    Tasks that were queued before are not written again: they keep their scores and wait behind.
    Those of `back` that have no score join the end.
    """
    writes: dict[int, float] = {}
    others = [score for task, score in current.items() if task not in front]
    ceiling, last = min(others, default=FIRST_SCORE), max(others, default=FIRST_SCORE)
    for task in reversed(front):
        if current.get(task, ceiling) < ceiling:
            ceiling = current[task]
        else:
            ceiling = writes[task] = round(ceiling - STEP, 8)
    for task in back:
        if task not in current:
            last = writes[task] = round(last + STEP, 8)
    return dict(sorted(writes.items(), key=lambda write: write[1]))


def write_prediction(studio: Studio, task: int, known: int | None, score: float, result: list[Json]) -> int:
    """Create or update a task's place in the queue. Returns the prediction's id.

    A prediction is never deleted: a task that is open would then fail to submit.
    """
    place = {"score": score, "result": result}
    if known is not None:
        try:
            return studio.call("PATCH", f"/api/predictions/{known}/", place)["id"]
        except StudioError as error:
            if error.status != httpx.codes.NOT_FOUND:
                raise
    prediction = place | {"task": task, "model_version": MODEL_VERSION}
    return studio.call("POST", "/api/predictions/", prediction)["id"]
