import csv
import importlib.util
import sys

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from dpbd_backend import DpbdError
from dpbd_backend.cli.simulate import simulate
from dpbd_backend.simulation.annotator import Annotator
from dpbd_backend.simulation.curves import minutes_to_reach
from dpbd_backend.simulation.dataset import Dataset
from tests.learning.topics import CLASSES, documents, write_encoder

TEXTS, GOLD = documents(300)
LABELS = [CLASSES[number] for number in GOLD]


def run(tmp_path, *flags, rows=300):
    path, app = tmp_path / "data.csv", typer.Typer()
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(TEXTS[:rows], LABELS[:rows], strict=True)])
    app.command()(simulate)
    return CliRunner().invoke(
        app, [str(path), "--minutes", "3", "--seeds", "1", *flags], catch_exceptions=False
    )


@pytest.mark.parametrize("embedded", [True, False])
def test_simulate_prints_a_table_and_draws_it(embedded, tmp_path):
    encoder = write_encoder(tmp_path / "encoder") if embedded else "none"
    output = run(tmp_path, "--encoder", encoder, "--plot", str(tmp_path / "curve.png")).output
    last_row = [line for line in output.splitlines() if "│" in line][-1]
    minutes, *scores = (float(cell.split()[0]) for cell in last_row.split("│")[1:-1])
    assert minutes == 3
    assert len(scores) == 3
    assert min(scores) > 0.8
    assert "active learning" in output
    assert "simulated" in output
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_simulate_refuses_bad_input_before_working(tmp_path):
    with pytest.raises(DpbdError, match="at least 40"):
        run(tmp_path, rows=10)
    with pytest.raises(DpbdError, match="--plot"):
        run(tmp_path, "--plot", str(tmp_path / "missing" / "curve.png"))


def test_no_text_is_on_both_sides_of_the_split():
    data = Dataset.split("twice", [*TEXTS, *TEXTS, "unlabelled"], [*LABELS, *LABELS, None], "en")
    assert sorted(data.texts + data.test_texts) == sorted(TEXTS)
    assert [data.classes[number] for number in data.gold] == [
        LABELS[TEXTS.index(text)] for text in data.texts
    ]


def test_in_chinese_the_annotator_reads_and_highlights_tokens():
    texts = [f"{text}{number}" for number in range(30) for text in ("送餐太慢了，", "味道很好吃，")]
    data = Dataset.split("zh", texts, ["bad", "good"] * 30, "zh")
    annotator = Annotator(data, 0)
    answer = annotator.label(0)
    assert annotator.seconds >= 2 + 6 * 0.2
    assert [end - start <= 2 for start, end in annotator.highlight(0, answer)] == [True, True]


def test_minutes_are_interpolated_on_a_log_scale_and_clipped():
    reached = [minutes_to_reach(quality, [10, 40], [0.6, 0.8]) for quality in (0.1, 0.7, 0.9)]
    assert reached == pytest.approx([10, 20, 40])


@pytest.mark.parametrize("name", ["youtube_spam", "yelp_hat"])
def test_the_annotator_answers_as_the_reference_one_does(name, shared_data, monkeypatch):
    spec = importlib.util.spec_from_file_location("reference", shared_data.parent / "bench" / "annotator.py")
    monkeypatch.setitem(sys.modules, "reference", reference := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(reference)

    def answers(annotator):
        labels = [annotator.label(position) for position in range(60)]
        highlights = [annotator.highlight(*pair) for pair in enumerate(labels)]
        asked = [(text, word) for text in ('"a" and "b"', "@c") for word in ("check", "great", "the")]
        verdicts = [
            annotator.judge(text, 1, np.sort(annotator.data.containing(word))) for text, word in asked
        ]
        return labels, highlights, verdicts, annotator.seconds

    ours, theirs = Dataset.load(shared_data / name), reference.Dataset.load(shared_data / name)
    assert answers(Annotator(ours, 3, 2)) == answers(reference.Annotator(theirs, 3, 2))
