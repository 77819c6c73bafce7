"""The commands that bring the model to a user's own films."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

import zsdx
from zsdx.cli.options import Asked, Examples, ModelFolder, Negatives, check_writable, readable, tell
from zsdx.errors import DescriptionError


def check(
    disease: Annotated[
        str, typer.Argument(metavar="NAME[=TEXT]", help="A disease of the library, or a new description.")
    ],
    having: Annotated[list[Path], typer.Option("--with", metavar="PATH", exists=True, help="Films with it.")],
    lacking: Annotated[
        list[Path], typer.Option("--without", metavar="PATH", exists=True, help="Films without it.")
    ],
    sensitivity: Annotated[float, typer.Option(min=0.01, max=1, help="The share that must be found.")] = 0.9,
    examples: Examples = None,
    negatives: Negatives = None,
    format: Literal["table", "json"] = "table",
    plots: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the ROC curve as a web page.")
    ] = None,
    model_folder: ModelFolder = None,
) -> None:
    """Measure a disease on your own labelled films: its AUROC, a threshold, and its worst mistakes."""
    asked = Asked.of([disease] * ("=" in disease[1:]), examples, negatives)
    check_writable(plots, b"<!doctype")
    from rich.console import Console

    from zsdx.evaluation.plots import page
    from zsdx.evaluation.results import Results
    from zsdx.reports.streams import printable, text_table

    model, name = zsdx.load(model_folder), next(iter(asked.described), disease.strip())
    named = [each for each in asked.diseases(model) if each.name.casefold() == name.casefold()]
    if not named:
        raise DescriptionError(f"The library has no disease called {name}. Give NAME=TEXT.")
    checked = zsdx.check(model, named[0], readable(model, having), readable(model, lacking))
    if format == "json":
        at, row = checked.threshold(sensitivity), checked.auroc
        figures = {
            "auroc": row.value,
            "interval": [row.low, row.high],
            "curve": row.curve,
            "threshold": at.score,
        }
        figures |= {"sensitivity": at.sensitivity.value, "specificity": at.specificity.value}
        cases = [{key: asdict(case)[key] for key in ("file", "having", "score")} for case in checked.cases]
        print(
            json.dumps(
                {"model": checked.model_version, **figures, "left_out": checked.left_out, "cases": cases}
            )
        )
    else:
        console = Console(highlight=False)
        console.print(
            printable("\n".join([*checked.summary(sensitivity), f"Model {model.version}."])), soft_wrap=True
        )
        for kind, title in ((True, "Lowest with the disease"), (False, "Highest without it")):
            console.print(
                "", text_table((title, "Score"), [(c.file, f"{c.score:.2f}") for c in checked.worst(kind)])
            )
    if plots:
        plots.write_text(page(Results(model.version, "own", {"Your films": [checked.auroc]})), "utf-8")


def adapt(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", exists=True, help="A site's films, unlabelled.")
    ],
    site: Annotated[str, typer.Option(metavar="NAME", help="The site's name, which reports will give.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For the adapted copy.  [default: where the app finds it]"),
    ] = None,
    model_folder: ModelFolder = None,
) -> None:
    """Save a copy of the model that is adapted to one site's films."""
    from zsdx.library import models
    from zsdx.model.storage import check_unused

    check_unused(folder := out or models.new_folder(site))
    model = zsdx.load(model_folder)
    adapted = model.adapt(site, readable(model, paths))
    adapted.save(folder)
    tell(f"Saved model {adapted.version}. Use it with --model {folder}")
