"""One run of `zsdx score`, from its paths to its results and DICOM objects."""

import os
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from zsdx.batch.cluster import on_cluster
from zsdx.batch.job import Job, score
from zsdx.batch.journal import Files
from zsdx.batch.results import Printed, resumed
from zsdx.errors import FilmError, ZsdxError
from zsdx.films.sources import in_paths
from zsdx.model.model import Model
from zsdx.progress import tell, track
from zsdx.saving import remove_unfinished, write_together
from zsdx.scoring.reading import Reading


@dataclass
class Summary:
    scored: int = 0
    """With the films of earlier runs into the same file."""
    readings: list[Reading] = field(default_factory=list)
    """Empty unless the job keeps them, as is `refused`."""
    refused: list[FilmError] = field(default_factory=list)
    lost: list[Path] = field(default_factory=list)
    """Paths that went away during the run."""

    def raise_if_incomplete(self) -> None:
        if self.lost:
            raise ZsdxError(
                f"{self.lost[0]} went away during the run, so its last films are listed as refused. "
                "Put it back, and run the same command again."
            )


def run(
    model: Model,
    job: Job,
    paths: Sequence[Path],
    out: Path | None = None,
    dicom: Path | None = None,
    cluster: str | None = None,
) -> Summary:
    summary, began, unread = Summary(), time.time(), 0
    outputs = [*(Files.of(out) if out else ()), *filter(None, [dicom])]
    folders = list(filter(os.path.isdir, paths))
    with resumed(out, job) if out else nullcontext(Printed(job.format)) as results:
        # Listed at the start, so that every film gets a result whatever becomes of its folder.
        tasks = results.tasks(list(in_paths(paths, {path.resolve() for path in outputs})), dicom)
        job, sources = replace(job, format=results.format), (task.source for task in tasks)
        outcomes = on_cluster(cluster, job, sources) if cluster else score(model, job, sources)
        # On a terminal the results are the progress, and a bar would be drawn through them.
        shown = outcomes if job.format.terminal else track(outcomes, "Scoring", len(tasks))
        for task, outcome in zip(tasks, shown, strict=True):
            if dicom and outcome.objects:
                write_together({dicom / name: content for name, content in outcome.objects.items()})
            if outcome.remark:
                tell(outcome.remark)
            results.write(task, outcome)
            if isinstance(outcome.result, Reading):
                summary.readings.append(outcome.result)
            elif outcome.result:
                summary.refused.append(outcome.result)
            unread += not outcome.final
    for folder in filter(None, [dicom, out and out.parent]):
        remove_unfinished(folder, before=began)
    if out and unread:
        tell(f"Files that could not be read: {unread:,}. The same command tries them again.")
    summary.scored = results.scored
    summary.lost = [folder for folder in folders if unread and not os.path.isdir(folder)]
    return summary
