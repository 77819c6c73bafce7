"""The options that several commands share, and what they are turned into."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zsdx.errors import DescriptionError, FilmError, ZsdxError

if TYPE_CHECKING:
    from zsdx import Disease, Model
    from zsdx.vision.encoder import SeenFilm

ModelFolder = Annotated[
    Path | None,
    typer.Option(
        "--model", metavar="FOLDER", help="A folder from `train` or `adapt`, in place of the shipped model."
    ),
]
Describe = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=TEXT", help="A disease to score, in place of the library. Repeatable."),
]
Examples = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=FOLDER", help="Confirmed films, which refine that disease. Repeatable."),
]
Negatives = Annotated[
    list[str] | None, typer.Option(metavar="NAME=FOLDER", help="Films without it, to go with its examples.")
]
_WORDLESS = "Any abnormality."


def tell(message: str) -> None:
    typer.echo(message, err=True)


def check_writable(path: Path | None, start: bytes = b"") -> None:
    """Refuse before the work starts, and never write over a file of another kind, such as a film."""
    if path and not path.parent.is_dir():
        raise ZsdxError(f"{path} cannot be written: its folder does not exist.")
    if path and path.exists():
        with path.open("rb") as file:
            if not start.startswith(file.read(len(start))):
                raise ZsdxError(f"{path} exists and is another kind of file. Give a new name.")


def readable(model: "Model", paths: Iterable[Path]) -> Iterator["SeenFilm"]:
    """The films in these paths. Each file that is refused is named."""
    for film in model.see_files(paths):
        if isinstance(film, FilmError):
            tell(f"Left out: {film}")
        else:
            yield film


def _pairs(option: str, form: str, given: list[str] | None) -> list[tuple[str, str]]:
    # From the second character, so that a name may itself start with "=".
    parts = [(pair[:1], *pair[1:].partition("=")) for pair in given or []]
    if not all(equals for _, _, equals, _ in parts):
        raise DescriptionError(f"{option} takes {form}.")
    return [((first + name).strip(), value) for first, name, _, value in parts]


@dataclass(frozen=True)
class Asked:
    """The diseases that a command was given, checked before the model is loaded."""

    described: dict[str, str]
    films: dict[str, tuple[list[Path], list[Path]]]
    """Confirmed films and negatives, by a name in folded case."""
    names: dict[str, str]

    @classmethod
    def of(
        cls, describe: list[str] | None, examples: list[str] | None, negatives: list[str] | None
    ) -> "Asked":
        described = _pairs("--describe", 'NAME=TEXT, such as "Edema=Haze in both lungs"', describe)
        if len(dict(described)) < len(described):
            raise DescriptionError("Two --describe options have the same name. Rename one.")
        asked = cls(dict(described), {}, {})
        for kind, (option, given) in enumerate((("--examples", examples), ("--negatives", negatives))):
            for name, folder in _pairs(option, "NAME=FOLDER, such as COVID-19=confirmed/", given):
                if not folder or not (path := Path(folder).expanduser()).exists():
                    raise ZsdxError(f"{option}: there is no folder or file called {folder}.")
                asked.names.setdefault(name.casefold(), name)
                asked.films.setdefault(name.casefold(), ([], []))[kind].append(path)
        return asked

    def _listed(self, model: "Model") -> list["Disease"]:
        from zsdx.library import Library, scorable

        library = Library()
        diseases = [model.describe(name, text) for name, text in self.described.items()]
        wanting = self.films.keys() - {name.casefold() for name in self.described}
        entries = [e for e in library.entries.values() if not diseases or e.name.casefold() in wanting]
        saved, problems = scorable(entries, lambda entry: library.disease(entry, model))
        for problem in problems + ([] if diseases else library.problems):
            tell(problem)
        diseases += saved if diseases else [*model.trained, *saved]
        for name in (self.names[key] for key in sorted(wanting - {d.name.casefold() for d in diseases})):
            if self.described:
                raise DescriptionError(f"There are examples of {name}, but no --describe of that name.")
            tell(f"{name} has no description, so its examples alone define it.")
            diseases.append(model.describe(name, _WORDLESS))
        if not diseases:
            raise DescriptionError("The library has no disease to score. Give --describe NAME=TEXT.")
        return diseases

    def diseases(self, model: "Model") -> list["Disease"]:
        diseases = []
        for disease in self._listed(model):
            for clause in (clause for clause in disease.clauses if not clause.used):
                tell(f"{disease.name}: {clause.text!r}: {clause.understood()}")
            if films := self.films.get(disease.name.casefold()):
                disease = model.refine(disease, *(readable(model, paths) for paths in films))
            diseases.append(disease)
        return diseases
