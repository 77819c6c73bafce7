"""Films that are quick to score, and the command that scores them."""

from functools import cache

import numpy as np

from tests.support import forms
from tests.support.commands import csv_rows, invoke

ASKED = ("--describe", "Masses=Masses in both lungs")


@cache
def _pixels():
    return np.asarray(forms.resized(300))


def small_film(number):
    """Each is of another patient, in a study of its own."""
    return forms.patient("Doe^Jo", f"id{number}", pixels=_pixels())


def score(out, *arguments):
    """The rows of `out`, after a run into it."""
    assert invoke("score", *arguments, *ASKED, "--out", out).exit_code == 0
    return csv_rows(out.read_bytes())


def statuses(rows):
    return [(row["file"].rsplit("/", 1)[-1], row["status"]) for row in rows]
