"""Methods that meet in a third space."""

import torch
from scipy.optimize import nnls
from torch import Tensor, nn
from torch.nn import functional as F

from zsdx.evaluation.methods.problem import Problem, Scores, descend, mlp

_REACH = 0.5


def mixtures(problem: Problem) -> Scores:
    """SSE (Zhang and Saligrama 2015): films and classes alike are mixtures of the seen classes."""
    basis = torch.cat([problem.words[: problem.seen].T, 0.3 * torch.eye(problem.seen)]).numpy()
    fits = [nnls(basis, F.pad(row, (0, problem.seen)).numpy())[0] for row in problem.words]
    shares = F.normalize(torch.stack([torch.from_numpy(fit) for fit in fits]).float())
    net = mlp(problem.features.shape[1], problem.seen)

    def loss() -> Tensor:
        features, labels = problem.batch()
        return F.multi_margin_loss(net(features) @ shares[: problem.seen].T, labels)

    descend([net], loss, 5e-4)
    return lambda features: net(features) @ shares.T


def phantoms(problem: Problem) -> Scores:
    """SYNC (Changpinyo et al. 2016): each classifier is a blend of those of phantom classes."""
    blends = (-torch.cdist(problem.words, problem.words[: problem.seen]).square() / _REACH).softmax(1)
    net = nn.Linear(problem.features.shape[1], problem.seen)

    def loss() -> Tensor:
        features, labels = problem.batch()
        seen, sides = net(features) @ blends[: problem.seen].T, 2 * F.one_hot(labels, problem.seen) - 1
        return F.relu(1 - sides * seen).square().sum(1).mean() + 0.05 * net.weight.square().sum()

    descend([net], loss, 5e-3)
    return lambda features: net(features) @ blends.T
