"""The text network: a stock BERT-style encoder with LoRA, which tags each token of a description."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from transformers import AutoModel
from transformers.utils import logging

from zsdx.language.mention import ATTRIBUTES

_SCOPE_WIDTH = 160


class LoRA(nn.Module):
    """A frozen linear layer, plus a trained change of low rank."""

    def __init__(self, stock: nn.Linear, rank: int) -> None:
        super().__init__()
        self.stock = stock
        self.up = nn.Parameter(torch.zeros(stock.out_features, rank))
        self.down = nn.Parameter(torch.randn(rank, stock.in_features) / stock.in_features**0.5)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.stock(inputs) + inputs @ self.down.T @ self.up.T


class Tagger(nn.Module):
    def __init__(self, base: Path, layers: int, rank: int, tags: int) -> None:
        """Of the encoder in `base`, only the first `layers` are kept."""
        super().__init__()
        logging.disable_progress_bar()
        logging.set_verbosity_error()
        self.backbone = AutoModel.from_pretrained(
            base,
            num_hidden_layers=layers,
            add_pooling_layer=False,
            use_safetensors=True,
            dtype=torch.float32,
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.05,
        ).requires_grad_(False)
        for name, layer in list(self.backbone.encoder.named_modules()):
            if isinstance(layer, nn.Linear):
                self.backbone.encoder.set_submodule(name, LoRA(layer, rank))
        width = self.backbone.config.hidden_size
        self.norm = nn.LayerNorm(width)
        # It runs along the text, as a "no" or a side runs along a list.
        self.scope = nn.LSTM(width, _SCOPE_WIDTH, batch_first=True, bidirectional=True)
        width += 2 * _SCOPE_WIDTH
        sizes = {"tag": tags, "begins": 2} | {name: len(values) for name, values in ATTRIBUTES.items()}
        self.heads = nn.ModuleDict({name: nn.Linear(width, size) for name, size in sizes.items()})

    def tuned(self) -> dict[str, Tensor]:
        """What training changes: everything but the stock encoder."""
        return {
            name: value
            for name, value in self.state_dict().items()
            if not name.startswith("backbone.") or name.endswith((".up", ".down"))
        }

    def forward(self, rows: Sequence[Sequence[int]]) -> dict[str, Tensor]:
        """Each head's logits for each token of each row, as (rows, tokens, values)."""
        padding = self.backbone.config.pad_token_id
        ids = pad_sequence([torch.tensor(row) for row in rows], True, padding).to(self.norm.weight.device)
        states = self.norm(self.backbone(input_ids=ids, attention_mask=ids != padding).last_hidden_state)
        packed = pack_padded_sequence(states, [len(row) for row in rows], True, enforce_sorted=False)
        # The encoder's states are far larger than the LSTM's, and would drown them.
        states = torch.cat([states / 4, pad_packed_sequence(self.scope(packed)[0], True)[0]], 2)
        return {name: head(states).float() for name, head in self.heads.items()}
