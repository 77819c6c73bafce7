"""The signs that the image model learns to see: the axes of the shared space."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Sign:
    """One thing that a film can show.

    `checked` is true where its accuracy is measured on real films that carry its label.
    `lies` says where on the film it is looked for.
    """

    name: str
    checked: bool
    lies: Literal["lungs", "mediastinum", "chest wall"] = "lungs"


ABNORMAL = "any abnormality"
SIGNS = (
    Sign(ABNORMAL, True),
    Sign("lung opacity", True),
    Sign("consolidation", True),
    Sign("ground-glass opacity", False),
    Sign("infiltrate", True),
    Sign("pneumonia", True),
    Sign("pulmonary edema", True),
    Sign("atelectasis", True),
    Sign("scarring", True),
    Sign("reticular pattern", False),
    Sign("miliary pattern", False),
    Sign("nodule", True),
    Sign("mass", True),
    Sign("cavity", False),
    Sign("pleural effusion", True),
    Sign("pneumothorax", True),
    Sign("pleural thickening", True),
    Sign("enlarged heart", True, "mediastinum"),
    Sign("hiatus hernia", True, "mediastinum"),
    Sign("emphysema", True),
    Sign("gas in the chest wall", False, "chest wall"),
    Sign("hyperinflation", False),
    Sign("low lung volumes", False),
)
INDEX = {sign.name: index for index, sign in enumerate(SIGNS)}
