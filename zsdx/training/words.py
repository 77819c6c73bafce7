"""Tuning the text encoder to cut sentences into clauses and to place each in the shared space."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from sentence_transformers import SentenceTransformer
from torch import Tensor
from torch.nn import functional as F

from zsdx.data.grammar import ANY_WORD, Grammar, Segment
from zsdx.data.shorthand import Shorthand
from zsdx.language.clause import ATTRIBUTES, DISEASE_NAME, PLACE_ONLY
from zsdx.language.network import KINDS, SIGN_NAMES, TextNet
from zsdx.language.sentences import words
from zsdx.training.loop import fit
from zsdx.training.run import Run

_BATCH = 48
_UNKNOWN = -100


@torch.no_grad()
def new_text_net(base: Path, seed: int) -> TextNet:
    """The stock encoder, with anchors: the orthonormal set nearest to its vectors for the signs."""
    torch.manual_seed(seed)
    net = TextNet(base)
    stock = SentenceTransformer(str(base), device="cpu")
    names = F.normalize(stock.encode(list(SIGN_NAMES), convert_to_tensor=True))
    left, _, right = torch.linalg.svd(names.double(), full_matrices=False)
    net.anchors.copy_(left @ right)
    return net


def _slip(random: Generator, word: str) -> str:
    """Now and then, a typing slip."""
    if len(word) < 6 or random.random() > 0.025:
        return word
    at = int(random.integers(1, len(word) - 1))
    middle = ("", word[at] * 2, "aeiou"[random.integers(5)])[random.integers(3)]
    return word[:at] + middle + word[at + 1 :]


def _answers(segment: Segment) -> list[int]:
    said = vars(segment.place) | vars(segment)
    placed = segment.kind in SIGN_NAMES or segment.kind in (PLACE_ONLY, DISEASE_NAME)
    attributes = [
        values.index(said[name]) if placed or name in ("polarity", "join") else _UNKNOWN
        for name, values in ATTRIBUTES.items()
    ]
    return [KINDS.index(segment.kind), *attributes]


def train_words(run: Run, net: TextNet, steps: int) -> None:
    # The commonest words are left out, since "no" and "left" are among them.
    strange = sorted(
        word for word, rank in net.tokenizer.get_vocab().items() if rank > 5000 and word.isalpha()
    )

    def group_loss(random: Generator, group: list[list[Segment]]) -> Tensor:
        sentences, spans, answers = [], [], []
        for row, segments in enumerate(group):
            sentence: list[str] = []
            for segment in segments:
                start = len(sentence)
                text = segment.text.replace(ANY_WORD, strange[random.integers(len(strange))])
                sentence += [_slip(random, word[0]) for word in words(text)]
                spans.append((row, start, len(sentence)))
                answers.append(_answers(segment))
            sentences.append(sentence)
        encoded = net.encode(sentences)
        starts = torch.zeros_like(encoded.first)
        for row, start, _ in spans:
            starts[row] |= encoded.words[row] == start
        total = F.binary_cross_entropy_with_logits(
            net.starts(encoded.states)[..., 0].float()[encoded.first],
            starts[encoded.first].float(),
            reduction="sum",
        )
        kinds, attributes = net(encoded, spans)
        for logits, answer in zip(
            [kinds, *attributes], torch.tensor(answers, device=run.device).T, strict=True
        ):
            total = total + F.cross_entropy(logits, answer, reduction="sum", label_smoothing=0.01)
        return total

    def loss(grammar: Grammar, random: Generator) -> Tensor:
        batch = [grammar.sentence(int(seed)) for seed in random.integers(2**62, size=_BATCH)]
        # Short and long sentences go through apart, since padding costs as much as words do.
        batch.sort(key=lambda segments: sum(len(segment.text) for segment in segments))
        cuts = np.array([0, 0.5, 0.85, 1]) * _BATCH
        parts = [group_loss(random, batch[int(a) : int(b)]) for a, b in pairwise(cuts)]
        return torch.stack(parts).sum() / _BATCH

    def draw(random: Generator, _: float) -> Generator:
        return random  # sentences are quick to make

    fit(run, "words", net, draw, partial(loss, Grammar()), max(1, steps * 5 // 6), lambda name: 1.2e-3)
    fit(run, "shorthand", net, draw, partial(loss, Shorthand()), max(1, steps // 6), lambda name: 4e-4)
