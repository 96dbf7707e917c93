import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sparseband.learner.threshold import hard_threshold


def test_keeps_the_largest_by_absolute_value():
    assert hard_threshold(np.array([1.0, -3.0, 2.0, 0.5]), 2).tolist() == [0, -3, 2, 0]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-3, 3), max_size=60), st.integers(0, 70))
def test_ties_go_to_the_lower_index(entries, count):
    w = np.array(entries, dtype=float)
    kept = sorted(range(len(w)), key=lambda i: (-abs(w[i]), i))[:count]
    assert hard_threshold(w, count).tolist() == [w[i] if i in kept else 0 for i in range(len(w))]
    assert w.tolist() == entries
