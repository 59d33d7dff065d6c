import subprocess
import sys


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dpbd_backend", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "doctor" in done.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "spacy", "pandas", "httpx", "pydantic", "flask", "label_studio_sdk"}
