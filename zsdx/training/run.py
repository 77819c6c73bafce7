"""What every stage of one training run shares, and how its work is spread over cores and processes."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import distributed
from torch.utils.data import DataLoader, Dataset

from zsdx.vision.precision import best_device

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Run:
    folder: Path
    seed: int
    device: torch.device
    compile: bool = False


@contextmanager
def joined() -> Iterator[torch.device]:
    """This process's device, once it has met the others that torchrun started, if it did."""
    device = best_device()
    if not distributed.is_torchelastic_launched():
        yield device
        return
    if device.type == "cuda":
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ["LOCAL_RANK"])))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=2))
    try:
        yield device
    finally:
        distributed.destroy_process_group()  # its threads would otherwise abort the exit, now and then


def rank() -> int:
    """Which of torchrun's processes this is. Only the first writes files."""
    return distributed.get_rank() if distributed.is_initialized() else 0


def wait_for_all() -> None:
    if distributed.is_initialized():
        distributed.barrier()


class _Mapped(Dataset[Any]):
    def __init__(self, make: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.make, self.items = make, items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        return self.make(self.items[index])


def ahead(make: Callable[[T], U], items: Sequence[T], device: torch.device) -> Iterator[U]:
    """`make` of each item, in order. With a GPU to feed, forked workers make them on the spare cores."""
    spare = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1
    workers = min(max(spare, 0), 16) if device.type == "cuda" and sys.platform == "linux" else 0
    yield from DataLoader(
        _Mapped(make, items),
        None,
        num_workers=workers,
        collate_fn=lambda batch: batch,
        pin_memory=bool(workers),
        worker_init_fn=lambda _: gc.freeze(),  # a fork must not free its parent's GPU memory
        multiprocessing_context="fork" if workers else None,
    )
