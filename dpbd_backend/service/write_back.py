"""Sends labels to Label Studio as predictions under a version of their own, never as annotations."""

from __future__ import annotations

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.export import labels_table, trained
from dpbd_backend.service.follower import project_details
from dpbd_backend.service.project import Project
from dpbd_backend.studio.inspection import prediction_versions
from dpbd_backend.studio.queue import LABELS_VERSION
from dpbd_backend.studio.results import choices_result

# Label Studio recounts the whole project after each call, so few large calls are quickest.
PREDICTIONS_AT_ONCE = 5_000


def write_predictions(project: Project, threshold: float) -> dict:
    """A companion's labels go to the project that it follows. Earlier versions are never deleted."""
    record, studio, view = project.record, project.studio, project.view()
    target, version = record.source or record.own, f"{LABELS_VERSION} {trained(view).revision}"
    project_details(studio, target)
    if version in prediction_versions(studio, target.id):
        raise DpbdError(
            f"Project {target.id} already has the predictions {version!r}. Delete them there to resend."
        )
    side = "source" if record.source else "own"
    exist = {
        row[0] for row in project.ledger.rows("SELECT id FROM tasks WHERE project = ? AND side = ?", side)
    }
    rows = labels_table(project, threshold).select(["task", "label", "confidence"]).to_pylist()
    predictions = [
        {
            "task": row["task"],
            "model_version": version,
            "score": min(1.0, row["confidence"]),
            "result": choices_result(record.label_control, record.layout, [row["label"]]),
        }
        for row in rows
        if row["label"] is not None and row["task"] in exist
    ]
    for start in range(0, len(predictions), PREDICTIONS_AT_ONCE):
        batch = predictions[start : start + PREDICTIONS_AT_ONCE]
        created = studio.call("POST", f"/api/projects/{target.id}/import/predictions", batch)["created"]
        if created != len(batch):
            raise DpbdError(
                f"Label Studio kept only {start + created:,} of {len(predictions):,} predictions. "
                f"Check that its config still lists every class, delete the version {version!r} and try again."
            )
    return {"project": target.id, "version": version, "predictions": len(predictions)}
