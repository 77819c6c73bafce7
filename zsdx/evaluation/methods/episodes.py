"""Learning to compare, from many small tasks."""

import torch
from torch import Tensor
from torch.nn import functional as F

from zsdx.evaluation.methods.problem import Problem, Scores, descend, mlp

_WAYS = 6


def relation(problem: Problem) -> Scores:
    """The relation network (Sung et al. 2018). Each episode tells a few of the seen classes apart."""
    width = problem.features.shape[1]
    embed, judge = mlp(problem.words.shape[1], width), mlp(2 * width, 1)

    def related(features: Tensor, words: Tensor) -> Tensor:
        pairs = torch.broadcast_tensors(features[:, None], embed(words)[None])
        return judge(torch.cat(pairs, 2))[..., 0]

    def loss() -> Tensor:
        (features, labels), ways = problem.batch(), torch.randperm(problem.seen)[:_WAYS]
        same = labels[:, None] == ways
        among = same.any(1)
        return F.mse_loss(related(features[among], problem.words[ways]).sigmoid(), same[among].float())

    descend([embed, judge], loss, 5e-3)
    return lambda features: related(features, problem.words)
