"""The commands that make and measure models."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import zsdx
from zsdx.cli.options import ModelFolder, check_writable, tell
from zsdx.config import ModelConfig, PatchNetConfig, Recipe
from zsdx.errors import ZsdxError
from zsdx.saving import write_whole

Data = Annotated[Path, typer.Option(metavar="FOLDER", help="A data folder, with films.csv.")]
Descriptions = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="The benchmark's wordings.  [default: descriptions.toml in or beside the data folder]",
    ),
]


def train(
    data: Annotated[
        Path,
        typer.Option(
            metavar="PATH",
            help="A folder per class, a label table, NIH's, RSNA's or Cohen's set, or films.csv.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For the model and its checkpoints.")] = Path(
        "trained-model"
    ),
    backbone: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A timm model, or a transformers model (owner/name or a folder), to start from. "
            "Repeat it to train several and average them.",
        ),
    ] = None,
    teacher: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A larger backbone to learn from; wants a GPU. Repeatable."),
    ] = None,
    size: Annotated[
        int, typer.Option(metavar="N", min=64, help="Pixels a side; a multiple of 32.")
    ] = ModelConfig.size,
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Batches for each image model.  [default: up to 7000]"),
    ] = None,
    teacher_steps: Annotated[
        int, typer.Option(metavar="N", min=1, help="Batches for each teacher.")
    ] = Recipe.teacher_steps,
    distil_steps: Annotated[
        int, typer.Option(metavar="N", min=1, help="Batches of learning from the teachers.")
    ] = Recipe.distil_steps,
    word_steps: Annotated[
        int, typer.Option(metavar="N", min=1, help="Batches for the text encoder.")
    ] = Recipe.word_steps,
    survey_steps: Annotated[
        int, typer.Option(metavar="N", min=1, help="Batches for the lung and view model.")
    ] = Recipe.survey_steps,
    seed: Annotated[int, typer.Option(metavar="N", min=0)] = Recipe.seed,
    image_only: Annotated[
        bool, typer.Option("--image-only", help="Keep the shipped text encoder and lung outlines.")
    ] = False,
    withhold: Annotated[
        bool, typer.Option("--withhold", help="Leave four labels out, for `evaluate --withheld`.")
    ] = False,
    signs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of the signs to teach.  [default: the built-in one]"),
    ] = None,
    compile: Annotated[bool, typer.Option("--compile", help="Faster, but needs a C++ compiler.")] = False,
) -> None:
    """Train a model, or teach the shipped one your own classes. Run the same command again to resume."""
    if size % 32:
        raise ZsdxError("--size must be a multiple of 32.")
    from zsdx.training.train import train

    recipe = Recipe(
        seed=seed,
        word_steps=word_steps,
        survey_steps=survey_steps,
        patch_steps=steps,
        teachers=tuple(teacher or ()),
        teacher_steps=teacher_steps,
        distil_steps=distil_steps,
        image_only=image_only,
        tune=not backbone,
        withhold=withhold,
    )
    train(
        data,
        out,
        ModelConfig(tuple(map(PatchNetConfig, backbone or [])) or ModelConfig.patch_nets, size),
        recipe,
        compile,
        signs,
    )
    tell(f"The model is in {out}. Use it with --model {out}.")


def train_reader(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For the model and its checkpoints.")],
    steps: Annotated[int, typer.Option(metavar="N", min=1, help="Batches of text.")] = Recipe.word_steps,
    seed: Annotated[int, typer.Option(metavar="N", min=0)] = Recipe.seed,
    model_folder: ModelFolder = None,
) -> None:
    """Copy a model, and train its text reader anew on the marked descriptions. It needs no films."""
    from zsdx.training.train import retrain_reader

    retrain_reader(model_folder, out, steps, seed)
    tell(f"The model is in {out}. Use it with --model {out}.")


def evaluate(
    data: Data,
    descriptions: Descriptions = None,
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
    check_writable(out, b"{")
    check_writable(plots, b"<!doctype")
    from zsdx.data.datasets import DataFolder
    from zsdx.evaluation import report, tables
    from zsdx.evaluation.plots import page

    folder = DataFolder.read(data)
    wordings = report.read_descriptions(descriptions, data)
    model = zsdx.load(model_folder)
    results = report.evaluate(model, folder, wordings, split, zsdx.load(withheld) if withheld else None)
    print(tables.markdown(results))
    if out:
        write_whole(out, results.to_json().encode())
    if plots:
        write_whole(plots, page(results).encode())


def compare(
    data: Data,
    withheld: Annotated[Path, typer.Option(metavar="FOLDER", help="A model from `train --withhold`.")],
    descriptions: Descriptions = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this one, such as ESZSL. Repeatable.")
    ] = None,
) -> None:
    """Compare the methods of the zero-shot literature with ours, under the generalised protocol."""
    from zsdx.data.datasets import DataFolder
    from zsdx.evaluation.methods import comparison
    from zsdx.evaluation.report import read_descriptions

    methods, folder = comparison.named(method or []), DataFolder.read(data)
    print(comparison.compare(zsdx.load(withheld), folder, read_descriptions(descriptions, data), methods))
