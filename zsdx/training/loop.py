"""The one training loop: seeded, resumable, with progress and weight averaging."""

import io
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from zsdx.progress import progress_bar
from zsdx.saving import write_whole
from zsdx.training.optimiser import Float32ForBfloat16, cosine_schedule, new_optimiser
from zsdx.training.run import Run, ahead, rank, wait_for_all
from zsdx.vision.precision import has_bfloat16

T = TypeVar("T")
_CHECKPOINT_SECONDS = 120
_MAX_GRADIENT_NORM = 2.0
# The running average spans about the last twelfth of the steps taken.
_AVERAGED_PART = 12


class _Objective(nn.Module, Generic[T]):
    """A loss, as a module that holds only what training changes.

    DistributedDataParallel so sees one forward pass a step, however often the loss calls the network,
    and frozen weights are never copied, averaged or saved.
    """

    def __init__(self, net: nn.Module, loss: Callable[[T], Tensor]) -> None:
        super().__init__()
        self.loss = loss
        self.weights = nn.ParameterList(weights for weights in net.parameters() if weights.requires_grad)
        # Batch-norm statistics are averaged with the weights that they belong to.
        self.statistics = nn.ParameterList(
            nn.Parameter(buffer, requires_grad=False)
            for layer in net.modules()
            if getattr(layer, "track_running_stats", False)
            for buffer in layer.buffers()
        )

    def forward(self, batch: T) -> Tensor:
        return self.loss(batch)


def _update_average(average: Sequence[Tensor], current: Sequence[Tensor], steps_done: Tensor | int) -> None:
    decay = max(0, 1 - _AVERAGED_PART / (int(steps_done) + 1))
    get_ema_multi_avg_fn(decay)(list(average), list(current), steps_done)


def _save(checkpoint: Path, parts: Mapping[str, Any]) -> None:
    content = io.BytesIO()
    torch.save({name: part.state_dict() for name, part in parts.items()}, content)
    write_whole(checkpoint, content.getvalue())


def _restore(checkpoint: Path, parts: Mapping[str, Any]) -> None:
    for name, state in torch.load(checkpoint, "cpu", weights_only=True).items():
        parts[name].load_state_dict(state)


def fit(
    run: Run,
    stage: str,
    net: nn.Module,
    draw: Callable[[np.random.Generator, float], T],
    loss: Callable[[T], Tensor],
    steps: int,
    rate: Callable[[str], float],
    orthogonal: Callable[[str, Tensor], bool] = lambda name, weights: False,
) -> None:
    """Train `net`, and leave it holding the running average of its weights.

    `draw` makes a batch for `loss`, on the CPU, from a generator and the share of training done.
    The generator depends only on the seed and the step, so a resumed run ends where an unbroken
    one would. `rate` gives each parameter's peak learning rate by its name, and `orthogonal` picks
    the matrices that take Muon's steps. Under torchrun, each process draws its own batch.
    """
    net.to(run.device).train()
    torch.backends.cudnn.benchmark = True
    objective: nn.Module = _Objective(net, loss)
    trained = nn.ParameterList(objective.parameters())
    average = AveragedModel(trained, multi_avg_fn=_update_average)
    optimiser = new_optimiser(net, rate, orthogonal)
    schedule = cosine_schedule(optimiser, steps)
    parts = {"trained": trained, "average": average, "optimiser": optimiser, "schedule": schedule}
    checkpoint = run.folder / f"{stage}.pt"
    if checkpoint.exists():
        _restore(checkpoint, parts)
    wait_for_all()
    if distributed.is_initialized():
        objective = DistributedDataParallel(objective, find_unused_parameters=True)
    done, process, use_bfloat16 = schedule.last_epoch, rank(), has_bfloat16(run.device)
    saved_at, remark = time.monotonic(), ""

    def seeded_batch(step: int) -> tuple[int, T]:
        random = np.random.default_rng([run.seed, *stage.encode(), step, process])
        return int(random.integers(2**62)), draw(random, step / steps)

    with progress_bar(f"Training {stage}", steps, done) as advance:
        for step, (seed, batch) in enumerate(ahead(seeded_batch, range(done, steps), run.device), done):
            torch.manual_seed(seed)
            with torch.autocast(run.device.type, torch.bfloat16, use_bfloat16):
                value = objective(batch)
            optimiser.zero_grad()
            value.backward()
            nn.utils.clip_grad_norm_(trained, _MAX_GRADIENT_NORM)
            with nullcontext() if use_bfloat16 else Float32ForBfloat16():
                optimiser.step()
            schedule.step()
            average.update_parameters(trained)
            if process == 0 and (step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS):
                _save(checkpoint, parts)
                saved_at = time.monotonic()
            if step % 20 == 0:  # reading the loss waits for a GPU to finish
                remark = f"loss {value.item():.3f}"
            advance(remark)
    trained.load_state_dict(average.module.state_dict())
    net.zero_grad()
    net.eval()
