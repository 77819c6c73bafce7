"""Classifiers that spread over a graph of signs and diseases."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zsdx.evaluation.methods.problem import HIDDEN, Problem, Scores, classifier, descend


def convolved(problem: Problem) -> Scores:
    """GCNZ (Wang et al. 2018): a graph network learns to write the seen classes' classifiers."""
    classes, signs = problem.attributes.shape
    edges = torch.eye(classes + signs)
    edges[:classes, classes:], edges[classes:, :classes] = problem.attributes, problem.attributes.T
    edges, nodes = F.normalize(edges, p=1), torch.cat([problem.words, torch.eye(signs)])
    wanted = F.normalize(classifier(problem.batch, problem.seen).weight)
    first, second = nn.Linear(signs, HIDDEN), nn.Linear(HIDDEN, wanted.shape[1])

    def classifiers() -> Tensor:
        return F.normalize(second(edges @ F.leaky_relu(first(edges @ nodes), 0.2)))[:classes]

    descend([first, second], lambda: (classifiers()[: problem.seen] - wanted).square().sum(), 1e-2)
    return lambda features: features @ classifiers().T
