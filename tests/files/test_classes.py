import pytest

from dpbd_backend.errors import DpbdError
from dpbd_backend.files import class_names, parse_classes


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        (" ham , junk mail,", {"ham": "ham", "junk mail": "junk mail"}),
        ("0=ham, 1 = spam", {"0": "ham", "1": "spam"}),
        ('"late, lost",other', {"late, lost": "late, lost", "other": "other"}),
        ("<=50K,>50K", {"<=50K": "<=50K", ">50K": ">50K"}),
    ],
)
def test_classes_are_names_or_values_with_names(text, classes):
    assert parse_classes(text) == classes


def test_several_values_may_share_a_class():
    assert class_names(parse_classes("1=bad,2=Bad,5=good")) == ["bad", "good"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "two classes"),
        ("ham spam", "two classes"),
        ("ham,HAM,spam", "twice"),
        ("0=,1=spam", "incomplete"),
    ],
)
def test_unusable_classes_are_refused(text, cause):
    with pytest.raises(DpbdError, match=cause):
        parse_classes(text)
