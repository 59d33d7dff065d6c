"""Random conditions, for the property tests."""

from hypothesis import strategies as st

from dpbd_backend import rules as r


def conditions(located_leaves, other_leaves):
    located = st.recursive(
        located_leaves,
        lambda parts: st.lists(parts, min_size=2, max_size=3).map(lambda p: r.Or(tuple(p))),
        max_leaves=3,
    )
    joins = st.builds(r.Join, st.booleans(), st.none() | st.integers(0, 4), st.booleans())
    chains = st.integers(1, 3).flatmap(
        lambda steps: st.builds(r.Chain, st.tuples(*[located] * (steps + 1)), st.tuples(*[joins] * steps))
    )
    comparisons = st.sampled_from(["<", "<=", ">", ">=", "=", "!="])
    leaves = st.one_of(
        located,
        chains,
        other_leaves,
        st.builds(r.Starts, located),
        st.builds(r.Count, located, comparisons, st.integers(0, 3).map(float)),
        st.builds(r.Statistic, st.just("words"), comparisons, st.integers(0, 9).map(float)),
        st.builds(r.Statistic, st.sampled_from(["uppercase", "letters"]), comparisons, st.floats(0, 1)),
    )

    def combined(parts):
        several = st.lists(parts, min_size=2, max_size=3).map(tuple)
        return st.one_of(several.map(r.And), several.map(r.Or), parts.map(r.Not))

    return st.recursive(leaves, combined, max_leaves=4)
