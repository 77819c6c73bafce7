"""AdamW, with orthogonalised momentum (Muon) for the groups that ask for it.

An orthogonal step moves a matrix as far along its faint directions as along its strong ones, so
rare and small signs are learned in fewer steps.
"""

from collections import defaultdict

import torch
from torch import Tensor

_MOMENTUM = 0.95
# Muon's published quintic, which takes every singular value towards 1.
_A, _B, _C = 3.4445, -4.775, 2.0315


def _orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(4):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=_B, alpha=_C), matrices, beta=_A)
    return matrices


class Optimiser(torch.optim.AdamW):
    def _turn(self, alike: list[Tensor], rate: float, decay: float, precision: torch.dtype) -> None:
        """Matrices of one shape step together: a GPU waits longer on each call than it works."""
        for weights in (weights for weights in alike if not self.state[weights]):
            # AdamW expects a step count when it loads a checkpoint.
            self.state[weights] = {"momentum": torch.zeros_like(weights), "step": torch.tensor(0.0)}
        momenta = [self.state[weights]["momentum"] for weights in alike]
        slopes = [weights.grad for weights in alike if weights.grad is not None]
        torch._foreach_lerp_(momenta, slopes, 1 - _MOMENTUM)
        torch._foreach_lerp_(slopes, momenta, _MOMENTUM)
        steps = _orthogonalised(torch.stack(slopes).flatten(2).to(precision)).float().contiguous()
        torch._foreach_mul_(alike, 1 - rate * decay)
        # Scaled to about twice the size of AdamW's step at the same rate.
        size = 0.4 * rate * max(steps.shape[1:]) ** 0.5
        torch._foreach_add_(alike, list(steps.view(-1, *alike[0].shape)), alpha=-size)
        for weights in alike:
            weights.grad = None

    @torch.no_grad()
    def update(self, precision: torch.dtype) -> None:
        for group in (group for group in self.param_groups if group["orthogonal"]):
            shapes = defaultdict(list)
            for weights in (weights for weights in group["params"] if weights.grad is not None):
                shapes[weights.shape].append(weights)
            for alike in shapes.values():
                self._turn(alike, group["lr"], group["weight_decay"], precision)
        self.step()
