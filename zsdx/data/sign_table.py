"""The table of signs, `signs.toml`: what a new model is taught to map, and from which labels."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path

from zsdx.errors import DataError
from zsdx.signs import Sign, Vocabulary

DEFAULT_TABLE = Path(__file__).with_name("signs.toml")


@dataclass(frozen=True)
class SignRow(Sign):
    """A sign, with what only training needs to know of it. `signs.toml` explains the fields."""

    code: str = ""
    mapped: bool = True
    painted: bool = False
    nih_label: str = ""
    implied_by: Mapping[str, float] = field(default_factory=dict)
    reported_as: Sequence[str] = ()
    in_rsna_boxes: bool = False
    without_rsna_opacity: float = 1
    inflation: float = 0

    @property
    def sign(self) -> Sign:
        """The part that a model carries."""
        return Sign(**{each.name: getattr(self, each.name) for each in fields(Sign)})


@dataclass(frozen=True)
class SignTable:
    rows: tuple[SignRow, ...]
    """Every sign that has a name, mapped or not."""
    vocabulary: Vocabulary
    """Those that a new model maps."""

    @classmethod
    def read(cls, path: Path = DEFAULT_TABLE) -> "SignTable":
        try:
            rows = tuple(map(SignRow.from_dict, tomllib.loads(path.read_text("utf-8")).get("sign", ())))
            return cls(rows, Vocabulary(tuple(row.sign for row in rows if row.mapped)))
        except (OSError, ValueError, TypeError) as error:
            raise DataError(f"The table of signs {path} cannot be read: {error}.") from None

    @cached_property
    def mapped(self) -> list[SignRow]:
        """In the vocabulary's order."""
        return [row for row in self.rows if row.mapped]

    @cached_property
    def nih_labels(self) -> dict[str, str]:
        """The sign that each of NIH's labels names."""
        return dict(sorted((row.nih_label, row.name) for row in self.rows if row.nih_label))

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {row.name.casefold(): row.name for row in self.rows}

    def named_by(self, label: str) -> str:
        """The sign that a label names, if any. A sign may be given as a label under its own name."""
        return self.nih_labels.get(label) or self._by_folded_name.get(label.replace("_", " ").casefold(), "")
