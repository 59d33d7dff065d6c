import pytest

from dpbd_backend import DpbdError, Rule
from dpbd_backend.rules.rulebook import Rulebook

TEXT = """concept praise:
    great
    #1 seller
    /love[ds]?/

concept "the: item":
    exact("CD")

@praise -> positive

off "song" -> spam
"""


def test_a_rulebook_round_trips():
    book = Rulebook.parse(TEXT)
    assert book.concepts == {"praise": ["great", "#1 seller", "/love[ds]?/"], "the: item": ['exact("CD")']}
    assert book.rules == {Rule.parse("@praise -> positive"): True, Rule.parse('"song" -> spam'): False}
    assert str(book) == TEXT


def test_comments_tabs_and_windows_line_ends_change_nothing():
    assert Rulebook.parse("# ours\r\n" + TEXT.replace("\n", " \r\n").replace("    ", "\t")) == Rulebook.parse(
        TEXT
    )


@pytest.mark.parametrize(
    "fault", ["great -> positive", "concept a:\n    /(/", 'concept a:\n    "b" -> positive']
)
def test_an_error_names_its_line(fault):
    with pytest.raises(DpbdError, match=f"Line {fault.count(chr(10)) + 3} of rules.txt"):
        Rulebook.parse(f'"a" -> x\n\n{fault}', "rules.txt")
