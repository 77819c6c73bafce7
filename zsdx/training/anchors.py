"""The anchors of a new model: one direction of the shared space for each sign, all at right angles."""

from collections.abc import Sequence

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor
from torch.nn import functional as F

from zsdx.language.base import BaseEncoder
from zsdx.model.model import Model
from zsdx.signs import Vocabulary


def _beside(anchors: Tensor, names: Sequence[str], base: BaseEncoder) -> Tensor:
    """The orthonormal set, at right angles to `anchors`, that is nearest to the names' embeddings."""
    stock = SentenceTransformer(str(base.find()), device="cpu", truncate_dim=anchors.shape[1])
    vectors = F.normalize(stock.encode(list(names), convert_to_tensor=True))
    vectors = vectors - vectors @ anchors.T @ anchors
    left, _, right = torch.linalg.svd(vectors.double(), full_matrices=False)
    return (left @ right).half().float()  # as they will be stored


def anchors_for(vocabulary: Vocabulary, shipped: Model) -> Tensor:
    """A sign that the shipped model has keeps its anchor, so that its patch network can be fine-tuned."""
    known = dict(zip(shipped.vocabulary.names, shipped.scorer.anchors, strict=False))
    if new := [name for name in vocabulary.names if name not in known]:
        known |= zip(new, _beside(shipped.scorer.anchors, new, shipped.text.reader.config.base), strict=True)
    return torch.stack([known[name] for name in vocabulary.names])
