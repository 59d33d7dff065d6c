from hypothesis import given, settings
from hypothesis import strategies as st

from dpbd_backend.studio.queue import REVIEW_SCORE, new_scores


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.integers(1, 25), unique=True, max_size=15), max_size=8))
def test_each_new_front_comes_first_and_in_order_behind_reviews(orders):
    scores = {}
    for order in orders:
        front, back = order[:10], order[10:]
        scores |= new_scores(front, back, scores)
        assert sorted(scores, key=scores.get)[: len(front)] == front
        assert all(REVIEW_SCORE < scores[task] < 1 for task in order)


def test_a_queue_that_is_already_in_order_is_not_written_again():
    scores = new_scores([1, 2, 3], [4], {})
    assert new_scores([1, 2, 3], [4], scores) == {}
    assert list(new_scores([9, 1, 2], [], scores)) == [9]
