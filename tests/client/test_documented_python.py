import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_workbench_and_model_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    for block in blocks:
        if "Client" not in block:
            exec(block, names)
    assert names["bench"].matches("@praise -> ham").tolist() == [1, 3]
    assert names["model"].predict_proba(["check out my page"]).argmax() == 1
