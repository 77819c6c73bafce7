"""The order of a patient's films, and which of them a change is measured between."""

import numpy as np
import pytest

from zsdx.app.comparing import Series
from zsdx.films.film import Film, Identity


def series(*taken):
    """Each is a date, with any time after a space. They are chosen in the opposite order."""
    films = [
        Film("", np.zeros((1, 1), np.uint8), Identity(study_date=date), study={"StudyTime": time})
        for date, _, time in (each.partition(" ") for each in taken)
    ]
    return Series(films, list(range(len(films)))[::-1])


@pytest.mark.parametrize(
    ("taken", "order", "span"),
    [
        (["2026-03-01", "2025-12-31", "2026-01-01"], [1, 2, 0], (1, 0)),
        (["", "2026-01-01", "2026-03-01"], [1, 2, 0], (1, 2)),
        (["2026-01-01 2130", "2026-01-01 080000.5"], [1, 0], (1, 0)),
        (["2026-01-01 08", "2026-01-01 08:30:00"], [0, 1], None),
        (["2026-01-01", "2026-01-01 0830"], [0, 1], None),
        (["2026-01-01 noon", "2026-01-01 0830"], [0, 1], None),
        (["", "2026-01-01"], [1, 0], None),
        ([" 0800", " 0900"], [0, 1], None),
    ],
)
def test_a_change_runs_from_the_earliest_to_the_latest_or_is_not_drawn(taken, order, span):
    films = series(*taken)
    assert (films.in_order, films.span) == (order, span)


def test_her_word_orders_two_films_only_where_their_headers_do_not():
    undated, dated = series("", ""), series("2026-01-01", "2026-03-01")
    undated.earlier = dated.earlier = 1
    assert (undated.span, dated.span) == ((1, 0), (0, 1))


def test_no_film_is_dropped_from_a_long_series():
    films = series(*(f"2026-01-{day:02}" for day in range(1, 20)))
    assert [index for page in films.pages for index in page] == list(range(19))
    assert films.span == (0, 18)
