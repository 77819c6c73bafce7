"""Training the text reader on the marked descriptions, and calibrating its confidence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from random import Random

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from zsdx.data.markup import MarkedText, held_out_texts, sign_codes, training_texts
from zsdx.data.phrases import wordings
from zsdx.data.text_augmentation import augmented, joined, with_other_signs
from zsdx.language.base import BaseEncoder
from zsdx.language.likeness import likenesses
from zsdx.language.mention import ATTRIBUTES, LIKENESS, OTHER_LANGUAGE
from zsdx.language.reader import NO_SIGN, WINDOW, Reader, ReaderConfig
from zsdx.training.loop import fit
from zsdx.training.run import Run

_BATCH_TOKENS = 450
_SHORT = 45  # characters
_IGNORED = -100
# A wrong polarity or side does the most harm.
_WEIGHTS = {"tag": 1.0, "begins": 0.3, "polarity": 1.0, "side": 0.6}
_OTHER_WEIGHT = 0.3
_DOUBTED = 0.075  # the share of the validation texts' mentions that are flagged


@dataclass(frozen=True)
class _Example:
    ids: list[int]
    targets: dict[str, Tensor]


def _lexicon(texts: Sequence[MarkedText]) -> list[str]:
    """The words that typing slips are corrected to. One that occurs once may be a slip itself."""
    counts = Counter(word for t in texts if t.english for word in re.findall("[a-z]{4,}", t.text.lower()))
    names = (name for sign in sign_codes().values() for template in wordings(sign) for name in template)
    counts.update(2 * list(dict.fromkeys(re.findall("[a-z]{4,}", " ".join(names)))))
    return [word for word, times in counts.most_common() if times > 1]


def _example(reader: Reader, marked: MarkedText, diseases: Sequence[str]) -> _Example:
    tokens = reader.splitter.tokens(marked.text, likenesses(marked.text, diseases))[:WINDOW]
    targets = {name: torch.full((len(tokens) + 2,), _IGNORED) for name in reader.tagger.heads}
    targets["tag"][1:-1] = reader.config.tags.index(NO_SIGN)
    for mention in marked.mentions:
        inside = [
            at for at, t in enumerate(tokens, 1) if mention.start <= (t.start + t.end) / 2 < mention.end
        ]
        targets["tag"][inside] = reader.config.tags.index(mention.sign)
        if mention.sign == OTHER_LANGUAGE:
            continue
        targets["begins"][inside] = 0
        targets["begins"][inside[:1]] = 1
        for name, value in mention.attributes().items():
            targets[name][inside] = ATTRIBUTES[name].index(value)
    return _Example([reader.splitter.first, *(token.id for token in tokens), reader.splitter.last], targets)


def _epoch(texts: Sequence[MarkedText], random: Random) -> list[MarkedText]:
    """Each text once; short ones again with other signs; and some beside an aside or strung together."""
    short = [text for text in texts if text.mentions and len(text.text) < _SHORT]
    likening = [text for text in texts if any(mention.sign == LIKENESS for mention in text.mentions)]
    sentences = [text for text in texts if text.text.endswith(".") and len(text.text) < 120]
    epoch = [augmented(text, random) for text in (*texts, *likening)]
    epoch += [with_other_signs(text, random, 1) for text in random.choices(short, k=len(texts) // 5)]
    asides = [text for text in sentences if not text.mentions or not text.english]
    for _ in range(len(texts) // 15):
        pair = [random.choice(sentences), random.choice(asides)]
        epoch.append(joined(pair if random.random() < 0.8 else pair[::-1], " "))
    for _ in range(len(texts) // 100):
        epoch.append(joined(random.sample(sentences, random.randint(2, 8)), random.choice(" \n")))
    random.shuffle(epoch)
    return epoch


def _batches(texts: Sequence[MarkedText], seed: int) -> Iterator[list[list[MarkedText]]]:
    """Without end. A batch is three groups, each of texts of like length, since padding costs time."""
    for epoch in count():
        random = Random(f"{seed} {epoch}")
        groups: list[list[MarkedText]] = [[]]
        for text in sorted(
            _epoch(texts, random), key=lambda text: len(text.text) * random.uniform(0.95, 1.05)
        ):
            # A token has about four characters.
            if sum(len(other.text) + 8 for other in groups[-1]) > 4 * _BATCH_TOKENS / 3:
                groups.append([])
            groups[-1].append(text)
        size = len(groups) // 3
        thirds = [
            random.sample(groups[start : start + size], size) for start in (0, size, len(groups) - size)
        ]
        yield from map(list, zip(*thirds, strict=True))


def calibrated(reader: Reader, texts: Sequence[MarkedText]) -> ReaderConfig:
    """Platt scaling of the confidence, and the confidence below which a mention is flagged."""
    reader.config = replace(reader.config, slope=1.0, intercept=0.0)
    found = [
        (mention.confidence, any(mention.agrees_with(truth) for truth in marked.mentions))
        for marked in texts
        for mention in reader.mark(marked.text).mentions
        if mention.sign in reader.config.signs
    ]
    if len({right for _, right in found}) < 2:  # a reader that has hardly been trained
        return reader.config
    log_odds = torch.tensor([[confidence] for confidence, _ in found]).logit(1e-5).numpy()
    line = LogisticRegression().fit(log_odds, [right for _, right in found])
    return replace(
        reader.config,
        slope=round(float(line.coef_[0, 0]), 3),
        intercept=round(float(line.intercept_[0]), 3),
        doubtful_below=round(float(np.quantile(line.predict_proba(log_odds)[:, 1], _DOUBTED)), 3),
    )


def _learning_rate(name: str) -> float:
    """LoRA learns sooner when the factor that starts at zero takes the larger steps."""
    return {"up": 2e-3, "down": 4e-4}.get(name.rpartition(".")[2], 2e-3)


def train_reader(run: Run, steps: int) -> Reader:
    texts = training_texts()
    torch.manual_seed(run.seed)
    config = ReaderConfig(tuple(sign_codes().values()), BaseEncoder())
    reader = Reader(config, config.base.find(), _lexicon(texts))
    diseases = sorted({t.text[m.start : m.end] for t in texts for m in t.mentions if m.sign == LIKENESS})
    batches = list(islice(_batches(texts, run.seed), steps))

    def draw(random: np.random.Generator, done: float) -> list[list[_Example]]:
        # The disease that a film is likened to is usually in the library, and sometimes not.
        known = diseases if random.random() < 0.7 else []
        return [[_example(reader, text, known) for text in group] for group in batches[round(done * steps)]]

    def loss(batch: list[list[_Example]]) -> Tensor:
        losses = []
        for group in batch:
            for name, logits in reader.tagger([example.ids for example in group]).items():
                targets = pad_sequence([example.targets[name] for example in group], True, _IGNORED)
                total = F.cross_entropy(logits.mT, targets.to(run.device), reduction="sum")
                losses.append(_WEIGHTS.get(name, _OTHER_WEIGHT) * total)
        return torch.stack(losses).sum() / _BATCH_TOKENS

    fit(run, "reader", reader.tagger, draw, loss, steps, _learning_rate)
    reader.config = calibrated(reader, held_out_texts("val"))
    return reader
