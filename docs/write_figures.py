"""Rewrites the figures in evaluation.md from the shipped evaluation: python docs/write_figures.py"""

from pathlib import Path

from zsdx.evaluation import accuracy, tables
from zsdx.saving import write_whole

PAGE = Path(__file__).with_name("evaluation.md")
START, END = "<!-- figures: written by docs/write_figures.py -->", "<!-- end of figures -->"


def with_current_figures(page):
    before, after = page[: page.index(START)], page[page.index(END) :]
    return f"{before}{START}\n\n{tables.markdown(accuracy.shipped())}\n\n{after}"


if __name__ == "__main__":
    write_whole(PAGE, with_current_figures(PAGE.read_text("utf-8")).encode())
