"""Work spread over this computer's cores. Decoders, NumPy and torch let other threads run meanwhile."""

import ctypes
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from zsdx.errors import ZsdxError

T = TypeVar("T")
U = TypeVar("U")

# Each thread may hold a decoded film, so there are not too many.
THREADS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 16)
# In chunks for each thread: enough to keep it busy while the caller works on earlier results.
_AHEAD = 4


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@cache
def _mkl_thread_setter() -> Callable[[int], int]:
    """Sets this thread's count in the MKL that is built into torch, and returns the count before.

    MKL follows OpenMP's count only until the caller uses `torch.set_num_threads` or MKL_NUM_THREADS.
    """
    import torch

    return getattr(ctypes.CDLL(torch._C.__file__), "MKL_Set_Num_Threads_Local", lambda count: count)


@contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread's torch to one core. It also serves as a decorator.

    torch's threads spin while they wait for each other at the end of every operation, so a run of small
    operations crawls as soon as another program has one of the cores. `torch.set_num_threads` would
    change the caller's setting, and bind later threads too.
    """
    import torch

    torch.get_num_threads()  # torch sets a thread's count when it is first asked
    before = _mkl_thread_setter()(1)
    try:
        with _openmp().limit(limits=1):
            yield
    finally:
        _mkl_thread_setter()(before)


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    left = iter(items)
    while chunk := list(islice(left, size)):
        yield chunk


def side_by_side(work: Callable[[list[T]], Sequence[U]], items: Iterable[T], size: int) -> Iterator[U]:
    """The results of `work` on up to `size` items at a time, in order, and only a little ahead of need."""
    left = iter(items)
    first = list(islice(left, size * THREADS))
    pool, under_way = ThreadPoolExecutor(THREADS), deque[Future[Sequence[U]]]()
    try:
        for chunk in chunks(chain(first, left), math.ceil(len(first) / THREADS)):
            under_way.append(pool.submit(work, chunk))
            while under_way and (len(under_way) > _AHEAD * THREADS or under_way[0].done()):
                yield from under_way.popleft().result()
        while under_way:
            yield from under_way.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def on_each(kind: type[T], items: Sequence[Any], work: Callable[[list[T]], Iterable[U]]) -> list[Any]:
    """The items, with those of one kind put through `work` together. The others keep their places."""
    chosen = [item for item in items if isinstance(item, kind)]
    results = iter(work(chosen) if chosen else ())
    return [next(results) if isinstance(item, kind) else item for item in items]


def isolating(
    work: Callable[[list[T]], Sequence[U]], failed: Callable[[T, Exception], U], items: list[T]
) -> Sequence[U]:
    """The results of `work` on the items together. One that makes it fail costs only its own result."""
    try:
        return work(items)
    except ZsdxError:  # about the request as a whole
        raise
    except Exception as error:
        if len(items) == 1:
            return [failed(items[0], error)]
    return [result for item in items for result in isolating(work, failed, [item])]
