"""A class that a user trained, as a disease."""

from dataclasses import dataclass
from typing import Self

from torch import Tensor

from zsdx.language.clause import Clause, Disease
from zsdx.signs import ABNORMAL


@dataclass(frozen=True, eq=False)
class TrainedClass(Disease):
    """It is defined by labelled films and not by words, and has a map of its own."""

    @classmethod
    def of(cls, name: str, label: str, anchor: Tensor) -> Self:
        words = f"Like the training films labelled {label}."
        gloss = "Learned from labelled films"
        return cls(name, words, (Clause(words, sign=ABNORMAL, checked=True, embedding=anchor, gloss=gloss),))
