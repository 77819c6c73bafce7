import time
from itertools import count, islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zsdx.parallel import THREADS, side_by_side


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 3), max_size=60), st.integers(1, 9))
def test_results_keep_their_order_whichever_thread_is_first(delays, size):
    def work(some):
        assert 0 < len(some) <= size
        time.sleep(some[0][1] / 1000)
        return [number for number, _ in some]

    assert list(side_by_side(work, enumerate(delays), size)) == list(range(len(delays)))


def test_an_endless_source_is_read_only_a_little_ahead():
    source = count()
    assert list(islice(side_by_side(list, source, 4), 10)) == list(range(10))
    assert next(source) < 40 * THREADS


def test_a_fault_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(side_by_side(lambda some: [1 / n for n in some], range(-50, 50), 4))
