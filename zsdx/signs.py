"""The signs that the image model learns to see: the axes of the shared space."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Sign:
    """One thing that a film can show.

    `checked` is true where its accuracy is measured on real films that carry its label.
    `lies` says where on the film it is looked for. Its `form` says how much of it there is:
    a shadow is measured by the lung that it covers, and lumps are counted.
    """

    name: str
    checked: bool
    lies: Literal["lungs", "pleura", "lung shape", "mediastinum", "chest wall"] = "lungs"
    form: Literal["shadow", "lump", "other"] = "other"

    @property
    def regional(self) -> bool:
        """Whether it can have a side and a zone."""
        return self.lies in ("lungs", "pleura")


ABNORMAL = "any abnormality"
SIGNS = (
    Sign(ABNORMAL, True),
    Sign("lung opacity", True, form="shadow"),
    Sign("consolidation", True, form="shadow"),
    Sign("ground-glass opacity", False, form="shadow"),
    Sign("infiltrate", True, form="shadow"),
    Sign("pneumonia", True, form="shadow"),
    Sign("pulmonary edema", True, form="shadow"),
    Sign("atelectasis", True),
    Sign("scarring", True),
    Sign("reticular pattern", False, form="shadow"),
    Sign("miliary pattern", False, form="shadow"),
    Sign("nodule", True, form="lump"),
    Sign("mass", True, form="lump"),
    Sign("cavity", False, form="lump"),
    Sign("pleural effusion", True, "pleura"),
    Sign("pneumothorax", True, "pleura"),
    Sign("pleural thickening", True, "pleura"),
    Sign("enlarged heart", True, "mediastinum"),
    Sign("hiatus hernia", True, "mediastinum"),
    Sign("emphysema", True),
    Sign("gas in the chest wall", False, "chest wall"),
    Sign("hyperinflation", False, "lung shape"),
    Sign("low lung volumes", False, "lung shape"),
)
INDEX = {sign.name: index for index, sign in enumerate(SIGNS)}
CHECKED = [index for index, sign in enumerate(SIGNS) if sign.checked]
