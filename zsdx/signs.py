"""A model's vocabulary: the signs that it maps, which are the axes of the shared space.

Each model carries its own. A new model takes it from the table in `zsdx/data/signs.toml`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self, get_args

ABNORMAL = "any abnormality"
OPACITY = "lung opacity"

Lies = Literal["lungs", "pleura", "lung shape", "mediastinum", "chest wall"]
Form = Literal["shadow", "lump", "other"]


@dataclass(frozen=True)
class Alert:
    """An urgent finding, which is looked for on every film whatever was asked."""

    text: str
    threshold: float
    """The sign's score that raises it."""
    rank: int
    """Alerts are listed from the lowest rank up."""
    size: Literal["any", "large"] = "any"


@dataclass(frozen=True)
class Sign:
    """One thing that a film can show. `signs.toml` explains the fields."""

    name: str
    lies: Lies = "lungs"
    form: Form = "other"
    checked: bool = False
    vague: bool = False
    alert: Alert | None = None
    trained: bool = True
    """False if none of the model's training films showed it, so that its map means nothing."""

    def __post_init__(self) -> None:
        for key, value, allowed in (("lies", self.lies, get_args(Lies)), ("form", self.form, get_args(Form))):
            if value not in allowed:
                raise ValueError(f"`{key}` of {self.name} must be one of: {', '.join(allowed)}")

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        alert = stored.get("alert")
        return cls(**{**stored, "alert": alert and Alert(**alert)})

    @property
    def regional(self) -> bool:
        """Whether it can have a side and a zone."""
        return self.lies in ("lungs", "pleura")


@dataclass(frozen=True)
class Vocabulary:
    """It iterates over its signs, in the order of their maps, and looks them up by name."""

    signs: tuple[Sign, ...]
    classes: tuple[str, ...] = ()
    """The classes that a user trained the model on. Their maps follow the signs'."""

    def __post_init__(self) -> None:
        if self.names[:1] != (ABNORMAL,):
            raise ValueError(f"the first sign must be {ABNORMAL}")
        if repeated := [name for name in self.names if self.names.count(name) > 1]:
            raise ValueError(f"the sign {repeated[0]} is listed twice")
        if not any(sign.checked and not sign.vague for sign in self.signs):
            raise ValueError("some sign must be checked, and not vague")

    @classmethod
    def from_dicts(cls, signs: Iterable[Mapping[str, Any]], classes: Iterable[str] = ()) -> Self:
        return cls(tuple(map(Sign.from_dict, signs)), tuple(classes))

    def __iter__(self) -> Iterator[Sign]:
        return iter(self.signs)

    def __len__(self) -> int:
        return len(self.signs)

    def __contains__(self, name: object) -> bool:
        return name in self._indices

    def __getitem__(self, name: str) -> Sign:
        return self.signs[self.index(name)]

    def index(self, name: str) -> int:
        """Which map, and which anchor, is that sign's."""
        return self._indices[name]

    def sees(self, name: str) -> bool:
        """Whether the model has that sign, and was trained on it."""
        return name in self and self[name].trained

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(sign.name for sign in self.signs)

    @cached_property
    def map_names(self) -> tuple[str, ...]:
        """A name for each map: the signs', then the classes'."""
        return (*self.names, *(f"{name} (trained)" for name in self.classes))

    @cached_property
    def checked(self) -> list[int]:
        """The indices of the signs that were measured on real films."""
        return [index for index, sign in enumerate(self.signs) if sign.checked]

    @property
    def opacity(self) -> str:
        """The sign that stands for any shadow in the lungs."""
        return OPACITY if self.sees(OPACITY) else ABNORMAL

    @cached_property
    def alerts(self) -> dict[str, Alert]:
        """By the name of their sign, the most urgent first."""
        alerts = [(sign.name, sign.alert) for sign in self.signs if sign.alert and sign.trained]
        return dict(sorted(alerts, key=lambda pair: pair[1].rank))
