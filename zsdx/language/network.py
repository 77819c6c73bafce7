"""The text network: a stock BERT encoder, low-rank changes to it, and what it says of a clause."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import BertModel
from transformers.utils import logging

from zsdx.language.clause import ATTRIBUTES, UNUSED

# The signs that this reader can name, whichever of them an image model maps.
SIGN_NAMES = (
    "any abnormality",
    "lung opacity",
    "consolidation",
    "ground-glass opacity",
    "infiltrate",
    "pneumonia",
    "pulmonary edema",
    "atelectasis",
    "scarring",
    "reticular pattern",
    "miliary pattern",
    "nodule",
    "mass",
    "cavity",
    "pleural effusion",
    "pneumothorax",
    "pleural thickening",
    "enlarged heart",
    "hiatus hernia",
    "emphysema",
    "gas in the chest wall",
    "hyperinflation",
    "low lung volumes",
)
KINDS = (*SIGN_NAMES, *UNUSED)
_RANK = 48
_SHARPNESS = 16


class _LowRank(nn.Module):
    """A frozen linear layer, plus a trained change of low rank."""

    def __init__(self, stock: nn.Linear) -> None:
        super().__init__()
        self.stock = stock
        self.up = nn.Parameter(torch.zeros(stock.out_features, _RANK))
        self.down = nn.Parameter(torch.randn(_RANK, stock.in_features) / stock.in_features**0.5)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.stock(inputs) + inputs @ self.down.T @ self.up.T


@dataclass(frozen=True)
class Encoded:
    """A batch of sentences after the encoder."""

    states: Tensor
    words: Tensor
    """The word that each token belongs to, or -1."""
    first: Tensor
    """Whether a token starts its word."""

    def only(self, row: int) -> "Encoded":
        return Encoded(*(values[row : row + 1] for values in vars(self).values()))


class TextNet(nn.Module):
    def __init__(self, base: Path) -> None:
        super().__init__()
        logging.disable_progress_bar()
        logging.set_verbosity_error()
        self.tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
        self.tokenizer.enable_padding()
        self.tokenizer.enable_truncation(512)
        self.bert = BertModel.from_pretrained(
            base,
            add_pooling_layer=False,
            use_safetensors=True,
            dtype=torch.float32,
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.0,
        )
        self.bert.requires_grad_(False)
        for name, layer in list(self.bert.encoder.named_modules()):
            if isinstance(layer, nn.Linear):
                self.bert.encoder.set_submodule(name, _LowRank(layer))
        width = self.bert.config.hidden_size
        self.starts = nn.Linear(width, 1)
        self.focus = nn.Linear(width, 1 + len(ATTRIBUTES))
        self.attributes = nn.ModuleList(nn.Linear(width, len(values)) for values in ATTRIBUTES.values())
        self.unused = nn.Parameter(torch.randn(len(UNUSED), width) / width**0.5)
        # Orthonormal directions, one per sign.
        self.anchors = nn.Buffer(torch.zeros(len(SIGN_NAMES), width))
        # The changes only make sense on the encoder that they were trained on.
        self.fingerprint = nn.Buffer(self.bert.embeddings.word_embeddings.weight[2000:2100].mean(0).clone())

    def tuned(self) -> dict[str, Tensor]:
        """What training changed: everything but the stock encoder."""
        return {
            name: value
            for name, value in self.state_dict().items()
            if not name.startswith("bert.") or name.endswith((".up", ".down"))
        }

    def encode(self, sentences: Sequence[Sequence[str]]) -> Encoded:
        encodings = self.tokenizer.encode_batch([list(words) for words in sentences], is_pretokenized=True)
        ids, mask, words = (
            torch.tensor(rows, device=self.anchors.device)
            for rows in zip(
                *((e.ids, e.attention_mask, [-1 if w is None else w for w in e.word_ids]) for e in encodings),
                strict=True,
            )
        )
        states = self.bert(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        return Encoded(states, words, (words >= 0) & (words != words.roll(1, 1)))

    def forward(self, encoded: Encoded, spans: Sequence[tuple[int, int, int]]) -> tuple[Tensor, list[Tensor]]:
        """Logits over `KINDS` and over each attribute, for spans of (sentence, first word, end)."""
        sentence, start, end = torch.tensor(spans, device=self.anchors.device).T
        states, words = encoded.states[sentence], encoded.words[sentence]
        outside = (words < start[:, None]) | (words >= end[:, None])
        with torch.autocast(states.device.type, enabled=False):
            attention = self.focus(states).masked_fill(outside[..., None], -1e4).softmax(1)
            meaning, *aspects = torch.einsum("sta,std->asd", attention, states)
            directions = torch.cat([self.anchors, nn.functional.normalize(self.unused)])
            kinds = _SHARPNESS * nn.functional.normalize(meaning) @ directions.T
            return kinds, [head(aspect) for head, aspect in zip(self.attributes, aspects, strict=True)]
