"""The commands that read films and descriptions."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

import zsdx
from zsdx.cli.options import Asked, Describe, Examples, ModelFolder, Negatives, check_writable, tell
from zsdx.config import MODEL_VARIABLE
from zsdx.errors import ZsdxError
from zsdx.saving import write_whole, writing


def app(
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65535)] = 8501,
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
    model_folder: ModelFolder = None,
) -> None:
    """Start the web app. By default it serves this computer only."""
    if model_folder:
        if not (model_folder / "config.json").is_file():
            raise ZsdxError(
                f"{model_folder} is not a model folder. Give one from `zsdx train` or `zsdx adapt`."
            )
        os.environ[MODEL_VARIABLE] = str(model_folder.resolve())
    from zsdx.app.server import serve

    serve(port, browser, host, sign_in, tls)


def score(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Films, folders or ZIP archives.")],
    describe: Describe = None,
    examples: Examples = None,
    negatives: Negatives = None,
    format: Annotated[
        Literal["table", "csv", "jsonl"] | None,
        typer.Option(help="[default: by the ending of --out, or table]"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write there. Run the same command again to resume.")
    ] = None,
    pdf: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a PDF report.")] = None,
    deidentify: Annotated[
        bool, typer.Option("--deidentify", help="Leave patients and file names out of the PDF.")
    ] = False,
    identity: Annotated[
        bool,
        typer.Option("--identity", help="Fill the CSV's columns for patient, patient ID and study date."),
    ] = False,
    dicom: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write DICOM results there, for a PACS.")
    ] = None,
    any_view: Annotated[
        bool, typer.Option("--any-view", help="Score pictures refused for their view or coarse greys.")
    ] = False,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers see the same paths."),
    ] = None,
    model_folder: ModelFolder = None,
) -> None:
    """Score films for described diseases. Exits with 1 if no film could be scored."""
    asked = Asked.of(describe, examples, negatives)
    check_writable(pdf, b"%PDF")
    check_writable(out)
    if dicom and deidentify:
        raise ZsdxError("DICOM results join the patient's study, so --dicom cannot go with --deidentify.")
    if identity and deidentify:
        raise ZsdxError("Give --identity or --deidentify, not both.")
    if pdf and (out or cluster):
        raise ZsdxError("A PDF is made of one unbroken run here, so --pdf cannot go with --out or --cluster.")
    if dicom:
        with writing(dicom):
            dicom.mkdir(exist_ok=True)
    from zsdx.batch.job import Job
    from zsdx.batch.run import run
    from zsdx.reports import remarks
    from zsdx.reports.streams import Format

    model = zsdx.load(model_folder)
    diseases = asked.diseases(model)
    if out:  # otherwise the results themselves show these
        for line in remarks.caution_lines(diseases):
            tell(line)
    job = Job(
        model_folder and model_folder.resolve(),
        model.version,
        diseases,
        Format.of(format, out, [disease.name for disease in diseases], deidentify=not identity),
        any_view,
        dicom=bool(dicom),
        keep=bool(pdf),
    )
    summary = run(model, job, paths, out, dicom, cluster)
    summary.raise_if_incomplete()
    if not summary.scored:
        raise typer.Exit(1)
    if pdf:
        write_whole(pdf, zsdx.pdf_report(summary.readings, deidentify, refused=summary.refused))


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
        tell("Nothing in this description can be scored.")
