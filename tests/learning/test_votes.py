import numpy as np
import pytest

from dpbd_backend.learning.votes import Votes


@pytest.fixture
def votes():
    return Votes.from_matches([np.array([0, 1]), np.array([1, 2]), np.array([1]), []], [0, 1, 0, 2], 4, 3)


def test_votes_are_tallied_by_class(votes):
    assert votes.tally().toarray().tolist() == [[1, 0, 0], [2, 1, 0], [0, 1, 0], [0, 0, 0]]
    assert votes.covered.tolist() == [True, True, True, False]
    assert votes.match_counts.tolist() == [2, 2, 1, 0]


def test_the_design_matrix_gives_the_weighted_tally(votes):
    weights = np.array([1.0, 2.0, 4.0, 8.0])
    assert (votes.design() @ weights).reshape(3, 4).T.tolist() == votes.tally(weights).toarray().tolist()


def test_hits_count_votes_that_agree_with_the_answers(votes):
    assert votes.hits(np.array([0, 0, 2, 2])).tolist() == [2, 0, 1, 0]


@pytest.mark.parametrize(
    ("matches", "classes", "cause"),
    [([[4]], [0], "documents"), ([[-1]], [0], "documents"), ([[0]], [2], "classes"), ([[0]], [], "rules")],
)
def test_impossible_votes_are_refused(matches, classes, cause):
    with pytest.raises(ValueError, match=cause):
        Votes.from_matches(matches, classes, 4, 2)
