"""The example script, and the commands that scripts use."""

import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import pandas as pd
import pytest
from label_studio_sdk import LabelStudio

from dpbd_backend import Client, DpbdError
from tests.live.existing import existing_project

EXAMPLE = Path(__file__).parents[2] / "examples" / "automate.py"


def test_the_example_script(stock_stack, tmp_path):
    command = [sys.executable, EXAMPLE, tmp_path]
    done = subprocess.run(command, env=stock_stack.env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("A new ticket is about: delivery\n")
    labels = pd.read_csv(tmp_path / "labels.csv")
    assert len(labels) == 300
    assert set(labels["source"]) == {"rules", "model"}


def test_rules_export_predict_and_backup(stock_stack, stock_studio, tmp_path):
    stack = stock_stack
    with httpx.Client() as http:
        sdk = LabelStudio(base_url=stock_studio.url, api_key=stock_studio.token, httpx_client=http)
        client = Client(sdk, data_dir=stack.data_dir)
        project = client.attach(existing_project(stack.studio, 60, annotated=12)[0], mode="verified")
        with pytest.raises(DpbdError, match="no project 99999"):
            client.attach(99999)

    (book := tmp_path / "rules.txt").write_text('"parcel" -> delivery\n"error" -> bug\n')
    stack.run("rules", project.id, "import", book, "--data-dir", stack.data_dir)
    stack.run("rules", project.id, "concept", "money", "refund", "/charge[ds]?/")
    project.add_rules("@money -> billing")
    project.turn_off('"error" -> bug')
    assert "no class 'spam'" in stack.run("rules", project.id, "add", '"x" -> spam', succeeds=False).stderr
    assert project.add_rulebook(stack.run("rules", project.id).stdout) == 0
    assert "@money" in project.snorkel_module()
    assert project.configure(label_model="majority")["mode"] == "verified"
    refused = stack.run("configure", project.id, "--encoder", tmp_path, succeeds=False)
    assert "has no config.json" in refused.stderr
    assert project.configure()["encoder"] == "none"

    out, model = tmp_path / "labels.jsonl", tmp_path / "model"
    stack.run("export", project.id, out, "--model", model, "--predictions")
    labels = pd.read_json(out, lines=True)
    assert labels["id"].tolist() == [f"T{1001 + row}" for row in range(60)]
    assert (labels["source"] == "person").sum() == 12
    fired = labels["rules"].str.contains("@money")
    assert fired.equals(labels["text"].str.contains(r"(?i)\brefund\b|charge"))
    assert not labels["rules"].str.contains("error").any()
    version = f"dpbd labels {project.status()['trained_revision']}"
    versions = stack.studio.call("GET", f"/api/projects/{project.id}/model-versions/")
    assert versions[version] == 60
    assert stack.studio.project(project.id)["model_version"] == "dpbd queue"

    predicted = pd.read_csv(io.StringIO(stack.run("predict", model, out, "--text-column", "text").stdout))
    assert predicted["label"].tolist() == labels["end_model"].tolist()

    stack.run("backup", tmp_path / "copy.sqlite")
    with closing(sqlite3.connect(tmp_path / "copy.sqlite")) as copy:
        assert any("@money" in changes for (changes,) in copy.execute("SELECT changes FROM edits"))
    assert json.loads(stack.run("status", project.id, "--json").stdout)["rules_accepted"] == 2
    project.detach()
