"""By way of attributes (Lampert et al. 2014), or of the seen classes (Norouzi et al. 2014)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zsdx.evaluation.methods.problem import Problem, Scores, classifier, descend

_SURE, _NEAREST = 0.02, 5


def _by_attributes(problem: Problem, chances: Tensor) -> Tensor:
    """The log-chance of each class's attributes, over their chance among the seen classes."""
    chances = chances.clamp(_SURE, 1 - _SURE)
    prior = problem.attributes[: problem.seen].mean(0).clamp(_SURE, 1 - _SURE)
    has, lacks = (chances / prior).log(), ((1 - chances) / (1 - prior)).log()
    return has @ problem.attributes.T + lacks @ (1 - problem.attributes).T


def direct(problem: Problem) -> Scores:
    """DAP: a classifier for each attribute."""
    net = nn.Linear(problem.features.shape[1], problem.attributes.shape[1])

    def loss() -> Tensor:
        features, labels = problem.batch()
        return F.binary_cross_entropy_with_logits(net(features), problem.attributes[labels])

    descend([net], loss, 1e-2)
    return lambda features: _by_attributes(problem, net(features).sigmoid())


def indirect(problem: Problem) -> Scores:
    """IAP: the attributes of whichever seen classes a film is like."""
    net, seen = classifier(problem.batch, problem.seen), problem.attributes[: problem.seen]
    return lambda features: _by_attributes(problem, net(features).softmax(1) @ seen)


def convex(problem: Problem) -> Scores:
    """ConSE: the class nearest to a blend of the likeliest seen classes."""
    net = classifier(problem.batch, problem.seen)

    def scores(features: Tensor) -> Tensor:
        chances, likeliest = net(features).softmax(1).topk(min(_NEAREST, problem.seen))
        return F.normalize(torch.einsum("fk,fka->fa", chances, problem.words[likeliest])) @ problem.words.T

    return scores
