"""Methods that carry a class into the films' own space, where fewer classes become hubs."""

import torch
from scipy.linalg import solve_sylvester
from torch import Tensor
from torch.nn import functional as F

from zsdx.evaluation.methods.problem import Problem, Scores, descend, mlp


def into_features(problem: Problem) -> Scores:
    """DEM (Zhang et al. 2017): a small network from a class's attributes to its films."""
    net = mlp(problem.words.shape[1], problem.features.shape[1])

    def loss() -> Tensor:
        features, labels = problem.batch()
        return F.mse_loss(net(problem.words[labels]), features)

    descend([net], loss)
    return lambda features: -torch.cdist(features, net(problem.words)).square()


def autoencoder(problem: Problem) -> Scores:
    """SAE (Kodirov et al. 2017): one matrix encodes a film as attributes, and its transpose decodes it."""
    root = problem.weights.sqrt()[:, None].double()
    films, words = problem.features * root, problem.words[problem.labels] * root
    sides = words.T @ words + 0.003 * torch.eye(words.shape[1]), 0.2 * films.T @ films, 1.2 * words.T @ films
    matrix = torch.from_numpy(solve_sylvester(*(side.numpy() for side in sides))).float()
    return lambda features: F.normalize(features) @ F.normalize(problem.words @ matrix).T
