"""The reader: it sees a whole description, and marks each mention of a sign. It knows no image model."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch
from torch import Tensor

from zsdx.language.base import BaseEncoder
from zsdx.language.likeness import Likeness
from zsdx.language.mention import (
    ATTRIBUTES,
    LIKENESS,
    OTHER_FINDING,
    OTHER_LANGUAGE,
    Mention,
    interchangeable,
)
from zsdx.language.tagger import Tagger
from zsdx.language.tokens import Splitter, Token
from zsdx.parallel import one_core

NO_SIGN = "no sign"
# In tokens. A longer text is read in windows that overlap, so that each word keeps its context.
WINDOW, _CONTEXT = 200, 40
_LEAST_MENTIONED = 0.55  # chosen on the validation texts
_LEAST_BEGINS = 0.3  # for a token of another sign than those before it
_LEAST_BLENDED = 0.2
FILES = ("reader.json", "lexicon.txt", "reader.safetensors")


@dataclass(frozen=True)
class ReaderConfig:
    signs: tuple[str, ...]
    base: BaseEncoder
    layers: int = 8
    rank: int = 32
    slope: float = 1.0
    intercept: float = 0.0
    """With `slope`, Platt's line from the tagger's own log-odds to those of being right."""
    doubtful_below: float = 0.7

    @property
    def tags(self) -> tuple[str, ...]:
        return (NO_SIGN, OTHER_LANGUAGE, *self.signs, OTHER_FINDING, LIKENESS)


class Marked(NamedTuple):
    mentions: list[Mention]
    foreign: list[Token]
    """The tokens that are not English."""


def _in_another_script(word: str) -> bool:
    return len(word) > 0 and all(letter.isalpha() and ord(letter) > 0x24F for letter in word)


class Reader:
    def __init__(self, config: ReaderConfig, base: Path, lexicon: Sequence[str]) -> None:
        self.config = config
        self.splitter = Splitter(base, lexicon)
        self.tagger = Tagger(base, config.layers, config.rank, len(config.tags))

    def to_files(self) -> dict[str, bytes]:
        tuned = {name: value.half().contiguous() for name, value in self.tagger.tuned().items()}
        settings, lexicon = json.dumps(asdict(self.config), indent=2), "\n".join(self.splitter.lexicon)
        contents = (f"{settings}\n".encode(), f"{lexicon}\n".encode(), safetensors.torch.save(tuned))
        return dict(zip(FILES, contents, strict=True))

    @torch.inference_mode()
    def _probabilities(self, tokens: Sequence[Token]) -> dict[str, Tensor]:
        """Each head's probabilities for each token."""
        ids, step = [token.id for token in tokens], WINDOW - 2 * _CONTEXT
        step = len(ids) if len(ids) <= WINDOW else step
        parts = []
        for start in range(0, len(ids), step):
            first = max(start - _CONTEXT, 0)
            logits = self.tagger(
                [[self.splitter.first, *ids[first : start + step + _CONTEXT], self.splitter.last]]
            )
            own = slice(start - first, start - first + step)
            parts.append({name: values[0, 1:-1][own].softmax(1).cpu() for name, values in logits.items()})
        return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}

    def _mention(self, start: int, end: int, chances: dict[str, Tensor]) -> Mention:
        """From the mean probabilities of its tokens."""
        tags = dict(zip(self.config.tags, chances["tag"].tolist(), strict=True))
        named = {tag: chance for tag, chance in tags.items() if tag not in (NO_SIGN, OTHER_LANGUAGE)}
        sign = max(named, key=named.__getitem__)
        said = {
            name: dict(zip(values, chances[name].tolist(), strict=True))
            for name, values in ATTRIBUTES.items()
        }
        # "Absent" and "rare" differ only in degree, so they count together against the other two.
        polarities = said["polarity"]
        denied = polarities["absent"] + polarities["rare"]
        polarities[max(("absent", "rare"), key=polarities.__getitem__)] = denied
        best = {name: max(values, key=values.__getitem__) for name, values in said.items()}
        sure = sum(named.get(alike, 0) for alike in interchangeable(sign)) * polarities[best["polarity"]]
        if best["side"] in ("left", "right"):
            sure *= said["side"][best["side"]] + said["side"]["any"]
        log_odds = self.config.slope * torch.tensor(sure).logit(1e-5) + self.config.intercept
        near = {tag: chance for tag, chance in named.items() if chance > _LEAST_BLENDED * sum(named.values())}
        blend = tuple((tag, chance / sum(near.values())) for tag, chance in near.items() if len(near) > 1)
        return replace(Mention.of(start, end, sign, best), confidence=float(log_odds.sigmoid()), blend=blend)

    @staticmethod
    def _runs(tokens: Sequence[Token], chances: dict[str, Tensor]) -> Iterator[list[int]]:
        """The indices of each mention's tokens. A word is in or out as a whole, but may hold two signs."""
        named, begins = chances["tag"][:, 2:], chances["begins"][:, 1] > _LEAST_BEGINS
        run: list[int] = []
        for _, pieces in groupby(range(len(tokens)), lambda index: tokens[index].word):
            word = list(pieces)
            inside = named[word].sum(1).mean() > _LEAST_MENTIONED
            for index in word:
                another = begins[index] and named[index].argmax() != named[run].sum(0).argmax()
                if run and (another or not inside):
                    yield run
                    run = []
                if inside:
                    run.append(index)
        if run:
            yield run

    @one_core()  # a text is small work, and a second core that is busy would hold up the first
    def mark(self, text: str, likened: Sequence[Likeness] = ()) -> Marked:
        if not (tokens := self.splitter.tokens(text, likened)):
            return Marked([], [])
        chances = self._probabilities(tokens)
        mentions = [
            self._mention(
                tokens[run[0]].start,
                tokens[run[-1]].end,
                {name: values[run].mean(0) for name, values in chances.items()},
            )
            for run in self._runs(tokens, chances)
        ]
        tagged = (chances["tag"][:, self.config.tags.index(OTHER_LANGUAGE)] > 0.5).tolist()
        foreign = [
            token
            for token, not_english in zip(tokens, tagged, strict=True)
            if not_english or _in_another_script(text[token.start : token.end])
        ]
        return Marked([m for m in mentions if any(c.isalnum() for c in text[m.start : m.end])], foreign)


@lru_cache(maxsize=2)  # an adapted model has its parent's reader, and a second copy would cost 270 MB
def _assembled(
    config: ReaderConfig, base: Path, lexicon: bytes, weights: bytes, device: torch.device
) -> Reader:
    reader, tuned = Reader(config, base, lexicon.decode().split()), safetensors.torch.load(weights)
    reader.tagger.load_state_dict({name: tuned[name] for name in reader.tagger.tuned()}, strict=False)
    reader.tagger.to(device).eval().requires_grad_(False)
    return reader


def load_reader(
    files: Mapping[str, bytes], base: str | os.PathLike[str] | None, device: torch.device
) -> Reader:
    """From `to_files`. `base` is a folder that holds the stock encoder, for computers that are offline."""
    settings, lexicon, weights = (files[name] for name in FILES)
    stored = json.loads(settings)
    config = ReaderConfig(**stored | {"signs": tuple(stored["signs"]), "base": BaseEncoder(**stored["base"])})
    return _assembled(config, config.base.find(base), lexicon, weights, device)
