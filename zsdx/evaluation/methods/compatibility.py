"""Methods that learn how well a film and a class go together."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zsdx.evaluation.methods.problem import Problem, Scores, descend, mlp, ridge


def every_rival(breaches: Tensor) -> Tensor:
    """DeViSE (Frome et al. 2013) and LATEM (Xian et al. 2016)."""
    return breaches.sum(1)


def by_rank(breaches: Tensor) -> Tensor:
    """ALE (Akata et al. 2016): mistakes at the top of the ranking count most."""
    count = (breaches > 0).sum(1).clamp_min(1)
    return (1 / torch.arange(1, breaches.shape[1] + 1)).cumsum(0)[count - 1] / count * breaches.sum(1)


def worst_rival(breaches: Tensor) -> Tensor:
    """SJE (Akata et al. 2015)."""
    return breaches.amax(1)


def bilinear(cost: Callable[[Tensor], Tensor], problem: Problem, maps: int = 1) -> Scores:
    """The best of some linear maps to the attributes. `cost` sums up how far rivals breach the margin."""
    net = nn.Linear(problem.features.shape[1], maps * problem.words.shape[1])

    def scores(features: Tensor) -> Tensor:
        return (net(features).unflatten(1, (maps, -1)) @ problem.words.T).amax(1)

    def loss() -> Tensor:
        features, labels = problem.batch()
        seen = scores(features)[:, : problem.seen]
        breaches = F.relu(1 + seen - seen.gather(1, labels[:, None])).scatter(1, labels[:, None], 0)
        return cost(breaches).mean() + 0.05 * net.weight.square().sum()

    descend([net], loss)
    return scores


def closed_form(problem: Problem) -> Scores:
    """ESZSL (Romera-Paredes and Torr 2015): least squares, penalised on both sides."""
    root = problem.weights.sqrt()[:, None]
    to_seen = ridge(problem.features * root, (2 * problem.members - 1) * root, 1.0)
    to_words = ridge(problem.words[: problem.seen], to_seen.T, 0.1)
    return lambda features: features @ to_words.T @ problem.words.T


def into_words(problem: Problem) -> Scores:
    """CMT (Socher et al. 2013): a small network from a film to its class's attributes."""
    net = mlp(problem.features.shape[1], problem.words.shape[1])

    def loss() -> Tensor:
        features, labels = problem.batch()
        return (net(features) - problem.words[labels]).square().sum(1).mean()

    descend([net], loss)
    return lambda features: -torch.cdist(net(features), problem.words).square()
