"""The command line, run inside the tests' own process, where torch is loaded already."""

import csv
import io

from typer.testing import CliRunner

from zsdx.cli import cli


def invoke(*arguments, charset="utf-8"):
    """A `ZsdxError`, which the program would print before it exits with 2, reaches the caller."""
    return CliRunner(charset).invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
