"""A description, as the model understood it."""

from dataclasses import dataclass, field, fields
from typing import Any

from torch import Tensor

# What the encoder says about each clause. The first value of each is the default.
ATTRIBUTES = {
    "polarity": ("present", "possible", "absent", "rare"),
    "side": ("any", "left", "right", "both", "one", "other", "same"),
    "zone": ("any", "upper", "middle", "lower", "upper and middle", "middle and lower"),
    "depth": ("any", "peripheral", "central"),
    "spread": ("any", "focal", "multiple", "diffuse"),
    "join": ("and", "or"),
    "size": ("any", "small", "large"),
}

PLACE_ONLY = "place only"
NOT_LEARNED = "not learned"
DISEASE_NAME = "disease name"
OTHER_LANGUAGE = "other language"
# The kinds of clause that name no sign, and what the user is told.
UNUSED = {
    "not visible": "A film cannot show this.",
    NOT_LEARNED: "The model was not trained to see this.",
    DISEASE_NAME: "This names a disease. Say what it looks like on the film.",
    "detail": "The model does not judge edges, exact sizes or change over time.",
    "unrelated": "This does not describe a chest film.",
    OTHER_LANGUAGE: "The model reads English only.",
    PLACE_ONLY: "This gives a place, but no sign that lies there.",
}
UNCLEAR = "This is not close enough to any sign that the model knows. Try other words."


@dataclass(frozen=True)
class Place:
    """Where a sign lies. Left and right are the patient's; "one" is either lung, but not both."""

    side: str = "any"
    zone: str = "any"
    depth: str = "any"
    spread: str = "any"

    def stated(self) -> dict[str, str]:
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != "any"}

    def over(self, fallback: "Place") -> "Place":
        """This place, with whatever it leaves open taken from `fallback`."""
        return Place(**fallback.stated() | self.stated())

    def words(self) -> str:
        side = {"any": "", "both": "both lungs", "one": "one lung"}.get(self.side, f"{self.side} lung")
        zone = "" if self.zone == "any" else f"{self.zone} zones"
        return ", ".join(word for word in (side, zone, self.depth, self.spread) if word not in ("", "any"))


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
    sign: str = ""
    """The trained sign nearest to the embedding."""
    checked: bool = False
    """Whether that sign was measured on real films."""
    embedding: Tensor | None = field(default=None, repr=False)
    reason: str = ""
    gloss: str = ""
    """What it stands for, if it comes from films and not from words."""

    @property
    def used(self) -> bool:
        return self.embedding is not None

    def understood(self) -> str:
        """How it was understood, or why it was not used, in words."""
        if self.gloss or not self.used:
            return self.gloss or f"Not used. {self.reason}"
        polarity = {"possible": "may be present", "absent": "absent" if self.firm else "usually absent"}.get(
            self.polarity, self.polarity
        )
        parts = (
            f"{'or ' if self.alternative else ''}{self.sign}: {polarity}".capitalize(),
            "" if self.size == "any" else self.size,
            self.place.words(),
        )
        return "; ".join(filter(None, parts)) + ("" if self.checked else " (sign not checked on real films)")

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "used": self.used,
            "polarity": self.polarity,
            **vars(self.place),
            "side": "any" if self.place.side == "one" else self.place.side,
            "one_sided": self.place.side == "one",
            "alternative": self.alternative,
            "size": self.size,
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
