"""What every method is given, and the pieces that several share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Scores = Callable[[Tensor], Tensor]
"""From features, a row per film, to scores with a column per class, seen or not."""
STEPS, BATCH, HIDDEN = 600, 128, 128


@dataclass(frozen=True)
class Problem:
    features: Tensor
    """Of the training films, with mean 0 and variance about 1."""
    labels: Tensor
    """Each film's class. The classes that have films come first."""
    attributes: Tensor
    """A row for every class, from 0 to 1."""

    @cached_property
    def seen(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def weights(self) -> Tensor:
        """Each film's share when every seen class counts the same."""
        return 1 / self.labels.bincount()[self.labels] / self.seen

    @cached_property
    def members(self) -> Tensor:
        return F.one_hot(self.labels).float()

    @cached_property
    def means(self) -> Tensor:
        return self.members.T @ self.features / self.members.sum(0)[:, None]

    @cached_property
    def words(self) -> Tensor:
        """The attributes, of length 1."""
        return F.normalize(self.attributes)

    def batch(self) -> tuple[Tensor, Tensor]:
        drawn = torch.multinomial(self.weights, BATCH, replacement=True)
        return self.features[drawn], self.labels[drawn]


Method = Callable[[Problem], Scores]


def mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.LeakyReLU(0.2), nn.Linear(HIDDEN, outputs))


def optimiser(nets: Iterable[nn.Module], rate: float = 2e-3) -> torch.optim.Optimizer:
    return torch.optim.AdamW([p for net in nets for p in net.parameters()], rate, weight_decay=0.1)


def step(stepper: torch.optim.Optimizer, loss: Tensor) -> None:
    stepper.zero_grad()
    loss.backward()
    stepper.step()


def descend(nets: Iterable[nn.Module], loss: Callable[[], Tensor], rate: float = 2e-3) -> None:
    stepper = optimiser(nets, rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(stepper, STEPS)
    for _ in range(STEPS):
        step(stepper, loss())
        schedule.step()


def classifier(batch: Callable[[], tuple[Tensor, Tensor]], classes: int) -> nn.Linear:
    net = nn.Linear(batch()[0].shape[1], classes)

    def loss() -> Tensor:
        features, labels = batch()
        return F.cross_entropy(net(features), labels) + 0.02 * net.weight.square().sum()

    descend([net], loss)
    return net.requires_grad_(False)


def ridge(inputs: Tensor, outputs: Tensor, penalty: float) -> Tensor:
    return torch.linalg.solve(inputs.T @ inputs + penalty * torch.eye(inputs.shape[1]), inputs.T @ outputs)
