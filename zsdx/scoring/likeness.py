"""Comparing films by their traits."""

import torch
from torch import Tensor

# Directions along which films vary more than this, such as build and exposure, are shrunk to it.
_COMMON = 3


def whitening(traits: Tensor) -> Tensor:
    """A basis in which these films' traits, less their mean, have a length of about 1."""
    spread = traits.std(0, correction=0) + 1e-3
    even = (traits - traits.mean(0)) / spread
    variances, directions = torch.linalg.eigh(even.T @ even / len(even))
    basis = directions / (variances + _COMMON).sqrt()
    return basis / spread[:, None] / (even @ basis).square().sum(1).mean().sqrt().clamp_min(0.1)
