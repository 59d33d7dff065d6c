"""Projects as their owners made them, before dpbd."""

import csv

from dpbd_backend.cli.demo import TICKETS
from tests.live.stack import choice

CONFIG = """<View>
  <Header value="Subject"/>
  <Text name="title" value="$subject"/>
  <Header value="Message"/>
  <Text name="message" value="$body"/>
  <Choices name="topic" toName="message" showInline="true">
    <Choice value="billing"/><Choice value="delivery"/><Choice value="account"/><Choice value="bug"/>
  </Choices>
  <Rating name="urgency" toName="message"/>
  <TextArea name="remarks" toName="message" placeholder="Remarks"/>
</View>"""
SETTINGS = ("label_config", "sampling", "model_version", "show_collab_predictions", "expert_instruction")


def tickets(count):
    with TICKETS.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))[:count]


def existing_project(studio, documents=50, annotated=6, config=CONFIG, **settings):
    made = {"title": "Inbox", "label_config": config, "expert_instruction": "<p>Ask Q&amp;A.</p>"}
    project = studio.call("POST", "/api/projects/", made | settings)["id"]
    tasks = [
        {
            "data": {"subject": f"Ticket {row['id']}", "body": row["text"], "id": row["id"]},
            "annotations": [{"result": [topic(row["label"])]}] if number < annotated else [],
        }
        for number, row in enumerate(tickets(documents))
    ]
    return project, studio.import_tasks(project, tasks) if tasks else []


def upload(studio, project, name, content):
    """As the Import button does."""
    headers, files = studio._signer.get_headers(), {"file": (name, content)}
    studio._http.post(f"/api/projects/{project}/import", headers=headers, files=files).raise_for_status()


def topic(label):
    return choice("topic", label, on="message")


def settings_of(studio, project):
    details = studio.project(project)
    return {name: details[name] for name in SETTINGS}


def everything_in(studio, project):
    listed = ("/api/webhooks/", "/api/dm/views/", "/api/predictions/")
    found = [studio.call("GET", path, project=project) for path in listed]
    return settings_of(studio, project), studio.all_tasks(project), found
