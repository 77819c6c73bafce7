"""The one training loop: seeded, resumable, with progress and weight averaging."""

import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from zsdx.learning.optimiser import Optimiser
from zsdx.progress import progress_bar

_CHECKPOINT_SECONDS = 120
_FINAL_RATE = 0.02


@dataclass(frozen=True)
class Run:
    """What every stage of one training run shares."""

    folder: Path
    seed: int
    device: torch.device
    compile: bool = False


def _low_precision(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported()
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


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
    loss: Callable[[np.random.Generator, float], Tensor],
    steps: int,
    rate: Callable[[str], float],
    orthogonal: Callable[[str, Tensor], bool] = lambda name, weights: False,
) -> None:
    """Train `net`, and leave it holding the running average of its weights.

    `loss` makes a batch from a generator and the share of training done, and returns its loss.
    The generator depends only on the seed and the step, so a resumed run ends where an unbroken
    one would. `rate` gives each parameter's peak learning rate by its name, and `orthogonal` picks
    the matrices that take Muon's steps.
    """
    net.to(run.device).train()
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
    saved_at = time.monotonic()
    with progress_bar(f"Training {stage}", steps, done) as advance:
        for step in range(done, steps):
            random = np.random.default_rng([run.seed, *stage.encode(), step])
            torch.manual_seed(int(random.integers(2**62)))
            share = step / steps
            decay = _FINAL_RATE + (1 - _FINAL_RATE) * (1 + math.cos(math.pi * share)) / 2
            for group, (peak, *_) in zip(optimiser.param_groups, grouped, strict=True):
                group["lr"] = peak * decay * min(1, (step + 1) / (0.03 * steps + 1))
            with torch.autocast(run.device.type, torch.bfloat16, _low_precision(run.device)):
                value = loss(random, share)
            optimiser.zero_grad()
            value.backward()
            nn.utils.clip_grad_norm_(live.values(), 2.0)
            optimiser.update(torch.bfloat16 if _low_precision(run.device) else torch.float32)
            for name, tensor in tracked.items():
                average[name].lerp_(tensor.detach(), min(1, 12 / (step + 1)))
            if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                state = dict(_saved(net, optimiser, average), step=torch.tensor(step + 1))
                partial = checkpoint.with_suffix(".partial")
                save_file({name: tensor.contiguous() for name, tensor in state.items()}, partial)
                os.replace(partial, checkpoint)
                saved_at = time.monotonic()
            advance(f"loss {value.item():.3f}")
    net.load_state_dict(average, strict=False)
    net.eval()
