"""The commands that bring the model to a user's own films."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import zsdx
from zsdx.cli.options import Asked, Examples, ModelFolder, Negatives, check_writable, readable, tell
from zsdx.errors import DescriptionError
from zsdx.saving import write_whole

if TYPE_CHECKING:
    from zsdx.evaluation.check import Check


def _figures(checked: "Check", sensitivity: float) -> dict[str, Any]:
    at, row = checked.threshold(sensitivity), checked.auroc
    return {
        "auroc": row.value,
        "interval": [row.low, row.high],
        "curve": row.curve,
        "threshold": at.score,
        "sensitivity": at.sensitivity.value,
        "specificity": at.specificity.value,
        "left_out": checked.left_out,
        "cases": [{"file": case.file, "having": case.having, "score": case.score} for case in checked.cases],
    }


def _print_check(checked: "Check", sensitivity: float, cautions: list[str]) -> None:
    from rich.console import Console

    from zsdx.reports.streams import printable, text_table

    console = Console(highlight=False)
    lines = [*checked.summary(sensitivity), *cautions, f"Model {checked.model_version}."]
    console.print(printable("\n".join(lines)), soft_wrap=True)
    for having, title in ((True, "Lowest with the disease"), (False, "Highest without it")):
        rows = [(case.file, f"{case.score:.2f}", case.identity.summary()) for case in checked.worst(having)]
        console.print("", text_table((title, "Score", "Patient"), rows))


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
    asked = Asked.of([disease] if "=" in disease[1:] else [], examples, negatives)
    check_writable(plots, b"<!doctype")
    from zsdx.evaluation.plots import page
    from zsdx.evaluation.results import Results
    from zsdx.reports import remarks

    model, name = zsdx.load(model_folder), next(iter(asked.described), disease.strip())
    named = [each for each in asked.diseases(model) if each.name.casefold() == name.casefold()]
    if not named:
        raise DescriptionError(f"The library has no disease called {name}. Give NAME=TEXT.")
    checked = zsdx.check(model, named[0], readable(model, having), readable(model, lacking))
    if format == "json":
        made_by = {"model": checked.model_version, **remarks.to_json(named, model.scorer.adaptation)}
        print(json.dumps(made_by | _figures(checked, sensitivity)))
    else:
        _print_check(checked, sensitivity, remarks.caution_lines(named))
    if plots:
        results = Results(model.version, "own", {"Your films": [checked.auroc]})
        write_whole(plots, page(results).encode())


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
