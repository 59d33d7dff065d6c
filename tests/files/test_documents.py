import csv
import gzip
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import Workbook

import dpbd_backend
from dpbd_backend.errors import DpbdError
from dpbd_backend.files import MAX_DOCUMENT_CHARACTERS, parse_classes, read_documents

HEADER = ["id", "text", "label", "channel"]
ROWS = [
    ["007", "Charged twice, €40; why?", "billing", "email"],
    ["008", 'The café page\nsays "error"', "bug", "chat"],
    ["009", "NA", "", "chat"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)


def delimited(rows=(HEADER, *ROWS), **options):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, data = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def task(record, *choices):
    results = [[{"from_name": "label", "value": {"choices": [choice]}}] for choice in choices if choice]
    data = {name: value for name, value in record.items() if name != "label"}
    return {"id": 1, "data": data, "annotations": [{"result": result} for result in results]}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_documents(tmp_path / name, **options)

    return read


SAME = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "pipes.csv": delimited(delimiter="|"),
    "hint.csv": "sep=;\n" + delimited(delimiter=";"),
    "tabs.tsv": delimited(delimiter="\t"),
    "bom.CSV": delimited().encode("utf-8-sig"),
    "excel unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "windows.csv": delimited().replace("\n", "\r\n"),
    "old mac.csv": delimited().replace("\n", "\r"),
    "title.csv": delimited([["Comments"], ["Exported", "today"], [], HEADER, *ROWS]),
    "padded title.csv": delimited([["Tickets, May", "", "", ""], HEADER, *ROWS], delimiter=";"),
    "blank rows.csv": delimited([[], HEADER, ROWS[0], [], ["", " ", "", ""], *ROWS[1:], []]),
    "joined.csv": delimited([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "capitals.csv": delimited([[f" {name.upper()} " for name in HEADER], *ROWS]).replace("bug", " BUG "),
    "spaced.csv": ", ".join(HEADER)
    + "".join("\n" + delimited([r], quoting=1).replace('","', '", "') for r in ROWS),
    "trailing.csv": delimited([HEADER, *([*row, ""] for row in ROWS)]),
    "index.csv": FRAME.to_csv(),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"message": "ok", "tickets": RECORDS}),
    "columns.json": FRAME.to_json(),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "split.json": FRAME.to_json(orient="split"),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "studio.json": json.dumps(
        [task(RECORDS[0], "billing"), task(RECORDS[1], "billing", "bug", "bug"), task(RECORDS[2], "a", "b")]
    ),
    "book.xlsx": workbook(About=[["Exported in May"]], Tickets=[["Tickets"], [], HEADER, *ROWS]),
    "table.parquet": FRAME.replace("", None).assign(image=b"\xff\xd8").to_parquet(),
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them_give_the_clean_result(read, name):
    documents = read(
        name, SAME[name], gold_column="label", field_columns=["channel"], classes=["billing", "bug"]
    )
    assert documents.texts == [row[1] for row in ROWS]
    assert documents.ids == ["007", "008", "009"]
    assert documents.gold == ["billing", "bug", None]
    assert documents.fields == {"channel": ["email", "chat", "chat"]}


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", "Text, please\n\nsame\u2028line\n", ["Text, please", "same\u2028line"]),
        ("a.json", '["one", null, "two"]', ["one", "two"]),
        ("a.jsonl", '{"text": "one", "tags": [{"a": 1}]}', ["one"]),
        ("a.jsonl", '{"text": "cut \\ud83d"}', ["cut \ufffd"]),
        ("a.jsonl", '{"n": 1, "post": {"said": "hello there"}}', ["hello there"]),
        ("a.csv", "text\nwell, yes\nno\n", ["well, yes", "no"]),
        ("a.csv", "feedback\nfine\n", ["fine"]),
        ("a.csv", "n,complaint\n1,far too slow\n2,it broke today\n", ["far too slow", "it broke today"]),
        ("a.csv", "comments,story\n12,it broke today\n", ["it broke today"]),
        ("a.csv", "text,label\nhello there\n", ["hello there"]),
        ("a.csv", "text\n$%^&*(){}[]<>~~##@@!!¤¶§\n", ["$%^&*(){}[]<>~~##@@!!¤¶§"]),
        ("a.tsv", 'n\ttext\n1\t"open\n2\tshut"\n', ['"open', 'shut"']),
        ("a.tsv", 'n\ttext\n1\t"so" what\n', ['"so" what']),
        ("a.xlsx", workbook(A=[["text"], ["one_x000D_\ntwo"], [42]]), ["one\ntwo", "42"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_text_is_found_and_kept_as_written(read, name, content, texts):
    assert read(name, content).texts == texts


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "a,b\nsome words,more words\n", {}, '--text-column one of: "a", "b"'),
        ("a.csv", "body,content\nx,y\n", {}, "--text-column"),
        ("a.csv", "text\nx\n", {"text_column": "words"}, 'no column "words".*--text-column'),
        ("a.csv", "text\nx\n", {"id_column": "n"}, "--id-column"),
        ("a.csv", "text\nx\n", {"gold_column": "n"}, "--gold-column"),
        ("a.csv", "text\nx\n", {"field_columns": ["n"]}, "--field"),
        ("a.csv", "text,text\nx,y\n", {"text_column": "text"}, "2 columns are called"),
        ("a.csv", "text,note\n,some words\n", {}, "empty in every row"),
        ("a.tsv", "ham\tSee you at the gate\nspam\tWin a prize now\n", {}, "not a header"),
        ("a.tsv", "ham\tOk\nham\tSee you soon\n", {}, "not a header"),
        ("a.csv", "Great product\nToo slow\n", {}, "not a header"),
        ("a.txt", "ham\tSee you\nspam\tWin now\n", {}, "looks like a table"),
        ("a.csv", "id,text\n1,ok\n2,well, no\n", {}, "Row 3 has more cells"),
        ("a.csv", "id,text\n1,broken\nline\n", {}, "before the text column in row 3"),
        ("a.csv", 'id,text\n1,ok\n2,"open\n3,lost\n', {}, "line 3 has a double quote"),
        ("a.csv", "id,text\n1,a\n1,b\n", {"id_column": "id"}, '"1" is in rows 2, 3'),
        ("a.csv", "id,text\n1,a\n,b\n", {"id_column": "id"}, 'no "id" in row 3'),
        ("a.csv", "text,y\na,ham\n\nb,spma\n", {"gold_column": "y", "classes": ["ham"]}, '"spma" in row 4'),
        ("a.csv", "text\ncafé\n".encode("cp1252"), {}, "--encoding cp1252"),
        ("a.csv", "text\nпривет\n".encode("cp1251"), {}, "--encoding"),
        ("a.csv", "text\nhello\n".encode("utf-16-le"), {}, "Line 1 has a NUL"),
        ("a.csv", "text\nx\n", {"encoding": "klingon"}, "klingon"),
        ("a.csv", "", {}, "no documents"),
        ("a.csv", "id,text\n", {}, "no documents"),
        ("a.json", "[]", {}, "no documents"),
        ("a.jsonl", '{"text": "a"}\n{"text": }', {}, "line 2, column 10"),
        ("a.jsonl", '{"text": "a", "text": "b"}', {}, "twice"),
        ("a.json", '[["a", "b"]]', {}, "Record 1"),
        ("a.json", '{"train": [{"text": "a"}], "test": [{"text": "b"}]}', {}, '"train", "test"'),
        ("a.xlsx", workbook(May=[["text"], ["a"]], June=[["text"], ["b"]]), {}, '"May", "June"'),
        ("a.xlsx", "text\nx\n", {}, "not a readable Excel"),
        ("a.parquet", "text\nx\n", {}, "not a readable Parquet"),
        ("a.csv.gz", gzip.compress(b"text\nx\n")[:-4], {}, "not a whole gzip"),
        ("a.pdf", "", {}, "Save it as one of: .csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_file_is_refused_with_the_cause(read, name, content, options, message):
    with pytest.raises(DpbdError, match=f"{name}: .*{message}"):
        read(name, content, **options)


def test_a_missing_file_or_a_folder_is_explained(tmp_path):
    with pytest.raises(DpbdError, match="Check the path"):
        read_documents(tmp_path / "gone.csv")
    with pytest.raises(DpbdError, match="folder"):
        read_documents(tmp_path)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "café “x”"),
        ("Windows-1251", "привет"),
        ("shift_jis", "遅い"),
        ("utf-8-sig", "é"),
        ("utf-16-le", "é"),
    ],
)
def test_a_named_encoding_is_used(read, encoding, text):
    assert read("a.csv", f"text\n{text}\n".encode(encoding), encoding=encoding).texts == [text]


def test_a_bad_byte_late_in_a_large_file_is_refused(read):
    with pytest.raises(DpbdError, match="--encoding"):
        read("a.txt", b"plain words\n" * 1_000_000 + "café\n".encode("cp1252"))


def test_a_document_may_reach_the_limit_but_not_pass_it(read):
    longest = "x" * MAX_DOCUMENT_CHARACTERS
    assert read("a.csv", f"text,html\n{longest},{longest * 2}\n").texts == [longest]
    with pytest.raises(DpbdError, match="row 3 is over the limit of 100,000"):
        read("a.csv", f"text\nfine\n{longest}x\n")


def test_whatever_is_assumed_or_skipped_is_told(read):
    documents = read("a.csv", "May report\nticket_id,Body\n1,hello\n\n2,\n")
    assert documents.texts == ["hello", ""]
    assert documents.notes == [
        'Skipped row 1, above the header: "May report".',
        "Skipped 1 blank row.",
        'Took the text from the column "Body".',
        'Took the ids from the column "ticket_id".',
        "Kept 1 document with no text (row 5).",
    ]


def test_several_text_columns_are_joined(read):
    documents = read("a.csv", "subject,body\nHelp,It broke\n,No subject\n", text_column=["Subject", "body"])
    assert documents.texts == ["Help\n\nIt broke", "No subject"]
    assert (documents.ids, documents.gold, documents.notes) == (None, [None, None], [])


def test_repeating_ids_are_not_taken_unasked(read):
    assert read("a.csv", "user_id,text\n1,a\n1,b\n").ids is None


def test_gold_labels_follow_a_mapping_or_else_their_commonest_spelling(read):
    classes = parse_classes("0=ham,1=spam")
    content = "text,y\na,1.0\nb,0\nc,\nd,Spam\n"
    assert read("a.csv", content, gold_column="y", classes=classes).gold == ["spam", "ham", None, "spam"]
    assert read("a.csv", "text,y\na,HAM\nb,Ham\nc,Ham\n", gold_column="y").gold == ["Ham"] * 3


def test_ids_keep_the_zeros_that_excel_shows(read):
    book, data = Workbook(), io.BytesIO()
    book.active.append(["id", "text"])
    book.active.append([7, "hello"])
    book.active["A2"].number_format = "000"
    book.save(data)
    assert read("a.xlsx", data.getvalue()).ids == ["007"]


def test_published_comments_need_no_options(shared_data):
    path = shared_data / "messy" / "youtube_comments.csv"
    documents = read_documents(path)
    assert documents.texts == pd.read_csv(path)["CONTENT"].tolist()
    assert documents.ids[:2] == ["c0", "c1"]


def test_the_demo_tickets_are_distinct_and_cover_four_classes():
    path = Path(dpbd_backend.__file__).parent / "cli" / "demo_tickets.csv"
    documents = read_documents(path, gold_column="label")
    assert len(set(documents.texts)) == len(documents.ids) == 300
    assert set(documents.gold[:30]) == set(documents.gold) == {"billing", "delivery", "account", "bug"}
