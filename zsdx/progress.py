"""Progress on stderr: a bar on a terminal, a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from operator import length_hint
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn

T = TypeVar("T")
_LOG_SECONDS = 30


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str, total: int, done: int = 0) -> Iterator[Callable[[str], None]]:
    """Yields a function to call, with a short remark, after each unit of work."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[remark]}"))
    began = logged_at = time.monotonic()
    first = done
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(title, total=total, completed=done, remark="")

        def advance(remark: str) -> None:
            nonlocal logged_at, done
            done += 1
            bar.update(task, completed=done, remark=remark)
            if not console.is_terminal and time.monotonic() - logged_at > _LOG_SECONDS:
                left = timedelta(seconds=round((time.monotonic() - began) / (done - first) * (total - done)))
                tell(f"{title}: {done} of {total}, {left} left. {remark}".strip())
                logged_at = time.monotonic()

        yield advance


def track(items: Iterable[T], title: str, total: int = 0) -> Iterator[T]:
    with progress_bar(title, total or length_hint(items)) as advance:
        for item in items:
            yield item
            advance("")
