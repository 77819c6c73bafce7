"""The command line. Heavy imports wait inside each command, so that `--help` answers at once."""

import gc
import io
import os
import sys

import typer

import zsdx
from zsdx.cli import local, reading, training
from zsdx.errors import ZsdxError

# A rich traceback would print local variables, which hold patient data.
cli = typer.Typer(
    help=zsdx.__doc__,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(reading.app, reading.score, reading.explain, local.check, local.adapt),
    *(training.train, training.train_reader, training.evaluate, training.compare),
):
    cli.command()(command)  # type: ignore[type-var]


def main() -> None:
    # Importing torch makes a million objects that are never garbage, and each would be searched many times.
    gc.set_threshold(50_000)
    # torch's idle threads would otherwise spin, and starve the busy ones when other programs want a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may hold letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli()
    except (ZsdxError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()
