import re
import sys
import time
import traceback
from itertools import count, islice

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.overrides import TorchFunctionMode

from tests.support.samples import ROOT
from zsdx.parallel import THREADS, one_core, side_by_side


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


class OnSeveralCores(TorchFunctionMode):
    """Notes which of our functions use torch while it may start threads, which a busy core would stall."""

    def __init__(self):
        super().__init__()
        self.callers = set()

    def __torch_function__(self, function, types, arguments=(), options=None):
        if torch.get_num_threads() > 1:
            frames = (frame.f_code for frame, _ in traceback.walk_stack(None))
            ours = [code.co_qualname for code in frames if code.co_filename.startswith(str(ROOT / "zsdx"))]
            self.callers.update(ours[-1:])
        return function(*arguments, **options or {})


def test_describing_and_reading_keep_to_one_core_and_leave_the_callers_setting(model, chest):
    seen, before = model.see(chest), torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with OnSeveralCores() as watch:
            model.explain("Left effusion.")
            disease = model.describe("Mine", "Masses in both lungs. No effusion.")
            [reading] = model.read([seen], [model.refine(disease, [seen])])
            assert reading.to_json()["places"]["Mine"]
            assert reading.parts["Mine"][0].shown > 0.5
        assert (watch.callers, torch.get_num_threads()) == (set(), 3)
    finally:
        torch.set_num_threads(before)


@pytest.mark.skipif(
    sys.platform != "linux" or not torch.backends.mkl.is_available(), reason="needs MKL on Linux"
)
def test_one_core_holds_matrix_products_too_after_the_caller_set_a_count():
    def mkl_threads():
        return int(re.search(r"mkl_get_max_threads\(\) : (\d+)", torch.__config__.parallel_info())[1])

    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with one_core():
            assert mkl_threads() == 1
        assert mkl_threads() == 2
    finally:
        torch.set_num_threads(before)
