"""AdamW, with orthogonalised momentum (Muon) for the groups that ask for it.

An orthogonal step moves a matrix as far along its faint directions as along its strong ones, so
rare and small signs are learned in fewer steps.
"""

import torch
from torch import Tensor

_MOMENTUM = 0.95
# Muon's published quintic, which takes every singular value towards 1.
_A, _B, _C = 3.4445, -4.775, 2.0315


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=_B, alpha=_C), matrix, beta=_A)
    return matrix


class Optimiser(torch.optim.AdamW):
    @torch.no_grad()
    def update(self, precision: torch.dtype) -> None:
        for group in (group for group in self.param_groups if group["orthogonal"]):
            for weights in (weights for weights in group["params"] if weights.grad is not None):
                if not self.state[weights]:  # AdamW expects a step count when it loads a checkpoint
                    self.state[weights] = {"momentum": torch.zeros_like(weights), "step": torch.tensor(0.0)}
                momentum = self.state[weights]["momentum"].lerp_(weights.grad, 1 - _MOMENTUM)
                step = _orthogonalised(weights.grad.lerp(momentum, _MOMENTUM).flatten(1).to(precision))
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                # Scaled to about twice the size of AdamW's step at the same rate.
                weights.add_(step.reshape(weights.shape), alpha=-0.4 * group["lr"] * max(step.shape) ** 0.5)
                weights.grad = None
        self.step()
