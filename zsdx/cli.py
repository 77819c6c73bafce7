"""The command line. Heavy imports wait inside each command, so that `--help` answers at once."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import zsdx
from zsdx.config import Member, ModelConfig, Recipe
from zsdx.errors import DescriptionError, ExportError, FilmError, ZsdxError

# A rich traceback would print local variables, which hold patient data.
cli = typer.Typer(
    help=zsdx.__doc__,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

ModelFolder = Annotated[
    Path | None,
    typer.Option(
        "--model", metavar="FOLDER", help="A folder made by `zsdx train`, in place of the shipped model."
    ),
]
Data = Annotated[Path, typer.Option(metavar="FOLDER", help="A data folder, with films.csv.")]


def _tell(message: str) -> None:
    typer.echo(message, err=True)


def _described(pairs: list[str]) -> list[tuple[str, str]]:
    described = []
    for pair in pairs:
        # From the second character, so that a name may itself start with "=".
        name, equals, text = pair[1:].partition("=")
        if not equals:
            raise DescriptionError(
                '--describe takes NAME=TEXT, such as --describe "Edema=Haze in both lungs".'
            )
        described.append(((pair[:1] + name).strip(), text))
    names = [name for name, _ in described]
    if len(set(names)) < len(names):
        raise DescriptionError("Two --describe options have the same name. Rename one.")
    return described


def _check_writable(path: Path | None, start: bytes) -> None:
    """Refuse before the work starts, and never write over a file of another kind, such as a film."""
    if path and not path.parent.is_dir():
        raise ZsdxError(f"{path} cannot be written: its folder does not exist.")
    if path and path.exists() and (path.is_dir() or not start.startswith(path.read_bytes()[: len(start)])):
        raise ZsdxError(f"{path} exists and is another kind of file. Give a new name.")


def _from_library(model: "zsdx.Model") -> list["zsdx.Disease"]:
    from zsdx.library import Library

    library, diseases = Library(), []
    for problem in library.problems:
        _tell(problem)
    for entry in library.entries.values():
        try:
            diseases.append(entry.disease(model, library.beside(entry)))
        except DescriptionError as error:
            _tell(str(error))
    if not diseases:
        raise DescriptionError("The library has no disease to score. Give --describe NAME=TEXT.")
    return diseases


def _export(reading: "zsdx.Reading", folder: Path) -> None:
    try:
        for name, content in zsdx.dicom_objects(reading).items():
            (folder / name).write_bytes(content)
    except ExportError as error:
        _tell(str(error))


@cli.command()
def app(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
    browser: Annotated[bool, typer.Option(help="Open it in the web browser.")] = True,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any other needs --sign-in.")
    ] = "127.0.0.1",
    sign_in: Annotated[
        Path | None, typer.Option(metavar="FILE", help="OpenID Connect settings, and who may use the app.")
    ] = None,
    tls: Annotated[
        tuple[Path, Path] | None, typer.Option(metavar="CERTIFICATE KEY", help="Serve HTTPS without a proxy.")
    ] = None,
) -> None:
    """Start the web app. By default it serves this computer only."""
    from zsdx.app.server import serve

    serve(port, browser, host, sign_in, tls)


@cli.command()
def score(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Films, folders or ZIP archives.")],
    describe: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=TEXT", help="A disease to score, in place of the library. Repeatable."),
    ] = None,
    format: Literal["table", "csv", "jsonl"] = "table",
    pdf: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a PDF report.")] = None,
    deidentify: Annotated[
        bool, typer.Option("--deidentify", help="Leave patient and file names out of the PDF.")
    ] = False,
    dicom: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write DICOM results there, for a PACS.")
    ] = None,
    any_view: Annotated[
        bool, typer.Option("--any-view", help="Score pictures that seem not to be frontal chests.")
    ] = False,
    model_folder: ModelFolder = None,
) -> None:
    """Score films for described diseases. Exits with 1 if no film could be scored."""
    described = _described(describe or [])
    _check_writable(pdf, b"%PDF")
    if dicom and deidentify:
        raise ZsdxError("DICOM results join the patient's study, so --dicom cannot go with --deidentify.")
    if dicom:
        dicom.mkdir(exist_ok=True)
    from zsdx.films.sources import in_paths
    from zsdx.progress import track
    from zsdx.reports.streams import WRITERS

    model = zsdx.load(model_folder)
    diseases = [model.describe(name, text) for name, text in described] or _from_library(model)
    for disease in diseases:
        for clause in (clause for clause in disease.clauses if not clause.used):
            _tell(f"{disease.name}: {clause.text!r}: {clause.understood()}")
    write = WRITERS[format](sys.stdout, [disease.name for disease in diseases])
    scored, kept = 0, []
    sources = list(in_paths(paths))
    # On a terminal the results are the progress, and a bar would be drawn through them.
    for source in sources if sys.stdout.isatty() else track(sources, "Scoring"):
        try:
            readings = model.read([model.see(source.read(), any_view)], diseases)
        except FilmError as refusal:
            write(refusal)
            continue
        write(readings[0])
        if dicom:
            _export(readings[0], dicom)
        scored += 1
        kept += readings if pdf else []
    if not scored:
        raise typer.Exit(1)
    if pdf:
        pdf.write_bytes(zsdx.pdf_report(kept, deidentify))


@cli.command()
def explain(
    text: Annotated[str, typer.Argument(help="A description.")],
    format: Literal["table", "json"] = "table",
    model_folder: ModelFolder = None,
) -> None:
    """Show how a description is understood."""
    from rich.console import Console

    from zsdx.reports.streams import text_table

    clauses = zsdx.load(model_folder).explain(text)
    if format == "json":
        print(json.dumps({"clauses": [clause.to_json() for clause in clauses]}))
    else:
        Console().print(text_table(("Clause", "Understood as"), [(c.text, c.understood()) for c in clauses]))
    if not any(clause.used for clause in clauses):
        _tell("Nothing in this description can be scored.")


@cli.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For the model and its checkpoints.")] = Path(
        "trained-model"
    ),
    backbone: Annotated[
        list[str] | None,
        typer.Option(help="A timm convolutional model. Repeat it to train several and average them."),
    ] = None,
    size: Annotated[int, typer.Option(min=64, help="Pixels a side; a multiple of 32.")] = ModelConfig.size,
    steps: Annotated[int, typer.Option(min=1, help="Batches for each image model.")] = Recipe.patch_steps,
    word_steps: Annotated[int, typer.Option(min=1, help="Batches for the text encoder.")] = Recipe.word_steps,
    survey_steps: Annotated[
        int, typer.Option(min=1, help="Batches for the lung and view model.")
    ] = Recipe.survey_steps,
    seed: Annotated[int, typer.Option(min=0)] = Recipe.seed,
    image_only: Annotated[
        bool, typer.Option("--image-only", help="Keep the shipped text encoder and lung outlines.")
    ] = False,
    withhold: Annotated[
        bool, typer.Option("--withhold", help="Leave four labels out, for `evaluate --withheld`.")
    ] = False,
    compile: Annotated[bool, typer.Option("--compile", help="Faster, but needs a C++ compiler.")] = False,
) -> None:
    """Train a model. Run the same command again to resume."""
    if size % 32:
        raise ZsdxError("--size must be a multiple of 32.")
    from zsdx.learning.datasets import DataFolder
    from zsdx.learning.train import train

    members = tuple(map(Member, backbone or []))
    train(
        DataFolder(data),
        out,
        ModelConfig(members or ModelConfig.members, size),
        Recipe(seed, word_steps, survey_steps, steps, image_only=image_only, withhold=withhold),
        compile,
    )
    _tell(f"The model is in {out}. Use it with --model {out}.")


@cli.command()
def evaluate(
    data: Data,
    descriptions: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The benchmark's wordings.  [default: descriptions.toml in or beside the data folder]",
        ),
    ] = None,
    split: Annotated[
        Literal["test", "val"],
        typer.Option(help="val, for choosing settings, also leaves out the unseen diseases."),
    ] = "test",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save the rows as JSON.")] = None,
    plots: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also save plots, as a web page.")
    ] = None,
    withheld: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="A model from `train --withhold`, for the generalised protocol."),
    ] = None,
    model_folder: ModelFolder = None,
) -> None:
    """Measure a model on labelled films, with 95% intervals and controls."""
    _check_writable(out, b"{")
    _check_writable(plots, b"<!doctype")
    from zsdx.learning.datasets import DataFolder
    from zsdx.learning.evaluation import report
    from zsdx.reports.plots import page

    folder = DataFolder(data)
    wordings = report.read_descriptions(descriptions, data)
    model = zsdx.load(model_folder)
    results = report.evaluate(model, folder, wordings, split, zsdx.load(withheld) if withheld else None)
    print(results.markdown())
    if out:
        out.write_text(results.to_json(), "utf-8")
    if plots:
        plots.write_text(page(results), "utf-8")


def main() -> None:
    try:
        cli()
    except (ZsdxError, OSError) as error:
        _tell(f"Error: {error}")
        sys.exit(2)
