import csv
import errno
import json
import os

import numpy as np
import pandas as pd
import pytest

from dpbd_backend.errors import DpbdError
from dpbd_backend.files import check_output, read_documents, write_table, writing

FRAME = pd.DataFrame(
    {
        "id": ["007", "008", "009"],
        "text": ['a, "b"\tc\nd', "NA", "遅い\u2028é"],
        "label": pd.Categorical(["ham", None, "spam"]),
        "probability": np.array([0.25, np.nan, 1], np.float32),
        "rules": [['"a" -> ham'], [], []],
    }
)
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "  =1", "\n=1", "＝1", "\ufeff=1"]


def cells(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("suffix", writing.SUFFIXES)
def test_a_table_reads_back(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(writing, "CHUNK_ROWS", 2)
    write_table(FRAME, path := tmp_path / f"out{suffix}")
    documents = read_documents(path, gold_column="label", field_columns=["probability", "rules"])
    assert (documents.ids, documents.texts) == (FRAME["id"].tolist(), FRAME["text"].tolist())
    assert documents.gold == ["ham", None, "spam"]
    assert documents.fields["probability"] == ["0.25", "", "1"]
    assert list(map(json.loads, documents.fields["rules"])) == FRAME["rules"].tolist()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@pytest.mark.parametrize("dtype", ["string", object, "category"])
def test_formulas_stay_text_in_a_spreadsheet(tmp_path, suffix, dtype):
    texts = pd.Series([*FORMULAS, "a=b", "-1"], dtype=dtype)
    write_table(pd.DataFrame({"=name": texts, "n": -2}), path := tmp_path / f"out{suffix}")
    marked = [[f"'{formula}", "-2"] for formula in FORMULAS]
    assert cells(path) == [["'=name", "n"], *marked, ["a=b", "-2"], ["-1", "-2"]]


def test_json_lines_keep_text_unchanged_and_one_record_a_line(tmp_path):
    texts = [*FORMULAS, "a\u2028b\x85c"]
    write_table(pd.DataFrame({"text": texts}), path := tmp_path / "out.jsonl")
    assert [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()] == texts


def test_a_table_with_no_rows_keeps_its_header(tmp_path):
    write_table(FRAME[:0], tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv") == [list(FRAME.columns)]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(DpbdError, match="No space left"):
        write_table(FRAME, path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    write_table(FRAME, path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "cause"), [("out.xlsx", ".csv, .tsv"), ("gone/out.csv", "no folder"), ("a.csv", "is a folder")]
)
def test_a_bad_path_is_refused_beforehand(tmp_path, name, cause):
    (tmp_path / "a.csv").mkdir()
    with pytest.raises(DpbdError, match=cause):
        check_output(tmp_path / name)
