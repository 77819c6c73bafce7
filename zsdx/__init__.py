"""Zero-shot chest X-ray reading: describe a disease in words, and see where a film shows it.

For research and decision support. Not a cleared medical device.
"""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zsdx.errors import DataError, DescriptionError, ExportError, FilmError, ModelError, ViewError, ZsdxError

if TYPE_CHECKING:
    from zsdx.evaluation.check import check
    from zsdx.films import Film, read_film
    from zsdx.language.clause import Clause, Disease
    from zsdx.model.model import Model
    from zsdx.pacs.objects import dicom_objects
    from zsdx.reports.pdf import pdf_report
    from zsdx.reports.wording import Opinion
    from zsdx.scoring.reading import Reading

__version__ = "0.5.0"
__all__ = [
    "Clause",
    "DataError",
    "DescriptionError",
    "Disease",
    "ExportError",
    "Film",
    "FilmError",
    "Model",
    "ModelError",
    "Opinion",
    "Reading",
    "ViewError",
    "ZsdxError",
    "check",
    "dicom_objects",
    "load",
    "pdf_report",
    "read_film",
]

# Imported on first use: torch takes seconds, and `zsdx --help` should not.
_LATE = {
    "check": "evaluation.check",
    "Clause": "language.clause",
    "Disease": "language.clause",
    "Film": "films",
    "read_film": "films",
    "Model": "model.model",
    "Reading": "scoring.reading",
    "pdf_report": "reports.pdf",
    "dicom_objects": "pacs.objects",
    "Opinion": "reports.wording",
}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'zsdx' has no attribute {name!r}")
    return getattr(import_module(f"zsdx.{_LATE[name]}"), name)


def load(
    folder: str | os.PathLike[str] | None = None,
    *,
    text_encoder: str | os.PathLike[str] | None = None,
    device: str | None = None,
) -> "Model":
    """The shipped model, or the one in `folder`, on the GPU if there is one.

    `text_encoder` is a folder that holds the base text encoder, for computers that are offline.
    """
    import torch

    from zsdx.library import Library
    from zsdx.model.folder import SHIPPED
    from zsdx.model.model import Model
    from zsdx.vision.precision import best_device

    model = Model.load(Path(folder or SHIPPED), torch.device(device or best_device()), text_encoder)
    model.library = Library().descriptions
    return model
