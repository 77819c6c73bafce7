"""Comparing films by their features."""

import torch
from torch import Tensor

# Directions along which films vary more than this, such as build and exposure, are shrunk to it.
_COMMON = 3


def whitening(features: Tensor) -> Tensor:
    """A basis in which these films' features, less their mean, have a length of about 1."""
    spread = features.std(0, correction=0) + 1e-3
    even = (features - features.mean(0)) / spread
    variances, directions = torch.linalg.eigh(even.T @ even / len(even))
    basis = directions / (variances + _COMMON).sqrt()
    return basis / spread[:, None] / (even @ basis).square().sum(1).mean().sqrt().clamp_min(0.1)
