"""A mention: the words of a description that name a sign, and what the whole text says of it."""

from dataclasses import dataclass, field, fields

# What the reader says about each mention. The first value of each is the default.
ATTRIBUTES = {
    "polarity": ("present", "possible", "absent", "rare"),
    "side": ("any", "left", "right", "both", "one"),
    "zone": ("any", "upper", "middle", "lower", "upper and middle", "middle and lower"),
    "depth": ("any", "peripheral", "central"),
    "spread": ("any", "focal", "multiple", "diffuse"),
    "size": ("any", "small", "large"),
    "join": ("and", "or"),
    "stage": ("any", "early", "late"),
}
# What words can name besides a sign.
OTHER_FINDING = "other finding"
LIKENESS = "like another disease"
OTHER_LANGUAGE = "other language"
# Radiologists use these for one another, so to take one for another is no misreading.
AIRSPACE_SIGNS = frozenset(
    {"lung opacity", "consolidation", "ground-glass opacity", "infiltrate", "pneumonia"}
)


def interchangeable(sign: str) -> frozenset[str]:
    return AIRSPACE_SIGNS if sign in AIRSPACE_SIGNS else frozenset({sign})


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


@dataclass(frozen=True)
class Mention:
    """`start` and `end` count characters of the description. `ATTRIBUTES` has the other fields' values."""

    start: int
    end: int
    sign: str
    polarity: str = "present"
    place: Place = field(default_factory=Place)
    size: str = "any"
    join: str = "and"
    stage: str = "any"
    confidence: float = 1.0
    """The chance that its sign, polarity and side are read rightly."""
    blend: tuple[tuple[str, float], ...] = ()
    """The signs that the words lie between, with shares that sum to 1. Empty if there is only `sign`."""

    @classmethod
    def of(cls, start: int, end: int, sign: str, attributes: dict[str, str]) -> "Mention":
        place = {f.name: attributes[f.name] for f in fields(Place)}
        others = {name: value for name, value in attributes.items() if name not in place}
        return cls(start, end, sign, place=Place(**place), **others)  # type: ignore[arg-type]

    def attributes(self) -> dict[str, str]:
        said = vars(self) | vars(self.place)
        return {name: said[name] for name in ATTRIBUTES}

    @property
    def denied(self) -> bool:
        return self.polarity in ("absent", "rare")

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end

    def agrees_with(self, truth: "Mention") -> bool:
        """Whether it has the truth's sign and polarity, and does not put it on another side."""
        same_polarity = truth.denied if self.denied else self.polarity == truth.polarity
        sided = self.place.side in ("left", "right") and truth.place.side != "any"
        return (
            self.sign in interchangeable(truth.sign)
            and same_polarity
            and (not sided or self.place.side == truth.place.side)
        )
