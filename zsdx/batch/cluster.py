"""Running a job on a Dask cluster, whose workers see the same files under the same paths."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import zsdx
from zsdx.batch.job import BATCH, Job, Outcome, score
from zsdx.errors import ModelError, ZsdxError
from zsdx.films.sources import Source
from zsdx.model.model import Model
from zsdx.parallel import chunks

# One batch uses all of a computer's cores, however many threads Dask gives its worker.
_ONE_AT_A_TIME = Lock()
# A worker holds about 1.1 GB. Dask pauses it at four fifths of its limit, and kills it near the whole.
LEAST_WORKER_MEMORY = 1_500_000_000
_WAIT_SECONDS = 60


@lru_cache(maxsize=1)
def _model(folder: Path | None, version: str) -> Model:
    model = zsdx.load(folder)
    if model.version != version:
        raise ModelError(f"A worker has model {model.version}, and not {version}. Give all the same zsdx.")
    return model


def _on_worker(job: Job, sources: Sequence[Source]) -> list[Outcome]:
    with _ONE_AT_A_TIME:
        return list(score(_model(job.model_folder, job.model_version), job, sources))


def _check_memory(client: Any) -> None:
    limits = client.run(lambda dask_worker: dask_worker.memory_manager.memory_limit, on_error="ignore")
    for worker, limit in limits.items():
        if limit and limit < LEAST_WORKER_MEMORY:
            raise ZsdxError(
                f"Dask limits the worker at {worker} to {limit / 10**9:.1f} GB, and zsdx needs "
                f"{LEAST_WORKER_MEMORY / 10**9:.1f} GB. Start one worker a computer without --nthreads, "
                "which shares out the memory, or give it a larger --memory-limit."
            )


def on_cluster(address: str, job: Job, sources: Iterable[Source]) -> Iterator[Outcome]:
    """The outcomes, in order. The scheduler gives a lost worker's batches to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ZsdxError("--cluster needs Dask. Install it with: pip install 'zsdx[cluster]'") from None
    try:
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(1, _WAIT_SECONDS)
            _check_memory(client)
            under_way: deque[Any] = deque()
            for batch in chunks(sources, BATCH):
                # Closed over, so that Dask does not look inside them, or log their names.
                under_way.append(client.submit(lambda some=batch: _on_worker(job, some), pure=False))
                while len(under_way) > 3 * max(sum(client.nthreads().values()), 1):
                    yield from under_way.popleft().result()
            while under_way:
                yield from under_way.popleft().result()
    except (TimeoutError, KilledWorker, CancelledError) as error:
        raise ZsdxError(f"The cluster at {address} cannot go on: {error}") from None
