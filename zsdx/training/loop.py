"""The one training loop: seeded, resumable, with progress and weight averaging."""

import math
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from zsdx.progress import progress_bar
from zsdx.training.optimiser import Optimiser
from zsdx.training.run import Run, ahead, rank, share_gradients, wait_for_all
from zsdx.vision.precision import has_bfloat16

T = TypeVar("T")
_CHECKPOINT_SECONDS = 120
_FINAL_RATE = 0.02


def _saved(
    net: nn.Module, optimiser: torch.optim.Optimizer, average: dict[str, Tensor]
) -> Iterator[tuple[str, Tensor]]:
    for name, value in net.state_dict().items():
        yield f"net/{name}", value
    for name, value in average.items():
        yield f"average/{name}", value
    for index, state in optimiser.state_dict()["state"].items():
        for name, value in state.items():
            yield f"optimiser/{index}/{name}", value


def _restore(path: Path, net: nn.Module, optimiser: torch.optim.Optimizer, average: dict[str, Tensor]) -> int:
    saved = load_file(path)
    net.load_state_dict({name: saved[f"net/{name}"] for name in net.state_dict()})
    for name, value in average.items():
        value.copy_(saved[f"average/{name}"])
    state = optimiser.state_dict()
    for key, value in saved.items():
        if key.startswith("optimiser/"):
            _, index, name = key.split("/")
            state["state"].setdefault(int(index), {})[name] = value
    optimiser.load_state_dict(state)
    return int(saved["step"])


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
    the matrices that take Muon's steps.
    """
    net.to(run.device).train()
    torch.backends.cudnn.benchmark = True
    grouped: dict[tuple[float, bool, bool], list[Tensor]] = {}
    for name, parameter in net.named_parameters():
        if parameter.requires_grad:
            grouped.setdefault((rate(name), parameter.ndim > 1, orthogonal(name, parameter)), []).append(
                parameter
            )
    groups = [
        {"params": p, "lr": lr, "weight_decay": 0.05 * decay, "orthogonal": muon}
        for (lr, decay, muon), p in grouped.items()
    ]
    optimiser = Optimiser(groups, fused=True)
    live = {name: value for name, value in net.named_parameters() if value.requires_grad}
    # Batch-norm statistics are averaged with the weights that they belong to.
    tracked = live | {name: value for name, value in net.named_buffers() if ".running_" in name}
    average = {name: value.detach().clone() for name, value in tracked.items()}
    checkpoint = run.folder / f"{stage}.safetensors"
    done = _restore(checkpoint, net, optimiser, average) if checkpoint.exists() else 0
    saved_at, low, remark, process = time.monotonic(), has_bfloat16(run.device), "", rank()

    def drawn(step: int) -> tuple[int, T]:
        random = np.random.default_rng([run.seed, *stage.encode(), step, process])
        return int(random.integers(2**62)), draw(random, step / steps)

    wait_for_all()
    with progress_bar(f"Training {stage}", steps, done) as advance:
        for step, (seed, batch) in enumerate(ahead(drawn, range(done, steps), run.device), done):
            torch.manual_seed(seed)
            share = step / steps
            decay = _FINAL_RATE + (1 - _FINAL_RATE) * (1 + math.cos(math.pi * share)) / 2
            for group, (peak, *_) in zip(optimiser.param_groups, grouped, strict=True):
                group["lr"] = peak * decay * min(1, (step + 1) / (0.03 * steps + 1))
            with torch.autocast(run.device.type, torch.bfloat16, low):
                value = loss(batch)
            optimiser.zero_grad()
            value.backward()
            share_gradients(list(live.values()))
            nn.utils.clip_grad_norm_(live.values(), 2.0)
            optimiser.update(torch.bfloat16 if low else torch.float32)
            with torch.no_grad():
                torch._foreach_lerp_([*average.values()], [*tracked.values()], min(1, 12 / (step + 1)))
            if not process and (step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS):
                state = dict(_saved(net, optimiser, average), step=torch.tensor(step + 1))
                partial = checkpoint.with_suffix(".partial")
                save_file({name: tensor.contiguous() for name, tensor in state.items()}, partial)
                os.replace(partial, checkpoint)
                saved_at = time.monotonic()
            # Reading the loss waits for a GPU to finish.
            remark = remark if step % 20 else f"loss {value.item():.3f}"
            advance(remark)
    net.load_state_dict(average, strict=False)
    net.zero_grad()
    net.eval()
