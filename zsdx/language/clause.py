"""A description, as the model understood it."""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from zsdx.language.mention import OTHER_FINDING, Mention, Place

# Why a clause is not used.
NOT_SEEN = "The model was not trained to see this."
NO_SIGN = "It names no sign of this disease's chest film."
NOT_IN_LIBRARY = "The library has no such disease to borrow from. Say what it looks like on the film."
NOT_ENGLISH = "The model reads English only."
IGNORED_BY_USER = "You chose to ignore it."
MAY_BE_NORMAL = "A normal film cannot count for a disease that has signs, nor those signs against it."


@dataclass(frozen=True, eq=False)
class Clause:
    """One statement about one sign. A clause that is not used has a reason and no embedding."""

    text: str
    polarity: str = "present"
    """present, possible or absent."""
    firm: bool = True
    """False for "is rare", which counts against a film less than "no" does."""
    place: Place = field(default_factory=Place)
    alternative: bool = False
    """Joined to the clause before it by "or"."""
    size: str = "any"
    """small or large, where the words say so."""
    stage: str = "any"
    """early or late, where the words tell a disease's course."""
    sign: str = ""
    """The sign that the words name, whether or not the image model can see it."""
    checked: bool = False
    """Whether that sign was measured on real films."""
    embedding: Tensor | None = field(default=None, repr=False)
    reason: str = ""
    confidence: float = 1.0
    """The chance that its sign, polarity and side are read rightly."""
    doubtful: bool = False
    """The reader is unsure of it, so it counts for less."""
    corrected: bool = False
    """The user has said what it means."""
    mention: Mention | None = field(default=None, repr=False)
    """Where it stands in the description. None if it names no sign, or is borrowed from another disease."""
    gloss: str = ""
    """What it stands for, if it comes from films and not from words."""

    @property
    def used(self) -> bool:
        return self.embedding is not None

    @property
    def unseen(self) -> bool:
        """It names a sign that is understood, but that the image model cannot see."""
        return self.reason == NOT_SEEN

    def meaning(self) -> str:
        """What it says of its sign, in words."""
        polarity = {"possible": "may be present", "absent": "absent" if self.firm else "usually absent"}.get(
            self.polarity, self.polarity
        )
        parts = (
            f"{'or ' if self.alternative else ''}{self.sign}: {polarity}".capitalize(),
            "" if self.size == "any" else self.size,
            self.place.words(),
            "" if self.stage == "any" else f"{self.stage} stage",
        )
        return "; ".join(filter(None, parts))

    def understood(self) -> str:
        """How it was understood, or why it was not used, in words."""
        if self.gloss or not self.sign:
            return self.gloss or f"Not used. {self.reason}"
        said = f"Doubtful. {self.meaning()}" if self.doubtful else self.meaning()
        if self.corrected:
            said += " (as corrected)"
        if not self.used:
            return f"{said}. Not used. {self.reason}"
        return said if self.checked else f"{said} (sign not checked on real films)"

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "span": [self.mention.start, self.mention.end] if self.mention else None,
            "used": self.used,
            "doubtful": self.doubtful,
            "confidence": round(self.confidence, 2),
            "corrected": self.corrected,
            "polarity": self.polarity,
            **vars(self.place),
            "side": "any" if self.place.side == "one" else self.place.side,
            "one_sided": self.place.side == "one",
            "alternative": self.alternative,
            "size": self.size,
            "stage": self.stage,
            "sign": self.sign or None,
            "checked": self.checked,
            "reason": self.reason or None,
        }


@dataclass(frozen=True, eq=False)
class Disease:
    """A class embedding that keeps its parts: one vector, polarity and place per clause."""

    name: str
    description: str
    clauses: tuple[Clause, ...]
    caution: str = ""
    """Shown with its scores."""

    @property
    def is_of_absence(self) -> bool:
        """It says only what is not there, so its heatmap shows the evidence against it."""
        return all(clause.polarity == "absent" for clause in self.clauses if clause.used)

    @property
    def unseen(self) -> list[str]:
        """What it says a film shows, and the image model cannot see. Its score leaves these out."""
        missed = (c for c in self.clauses if c.unseen and c.polarity == "present")
        return list(dict.fromkeys(c.text if c.sign == OTHER_FINDING else c.sign for c in missed))

    @property
    def doubtful(self) -> list[Clause]:
        """The clauses that its score rests on, and that the reader is unsure of."""
        return [clause for clause in self.clauses if clause.used and clause.doubtful]
