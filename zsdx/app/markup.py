"""Users' words on the page. They go through here, escaped, and never through Markdown."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import streamlit as st

STYLE = Path(__file__).with_name("style.css")


def paragraph(words: str, kind: str = "") -> str:
    return f'<p class="zsdx {kind}">{escape(words)}</p>'


def text(words: str, kind: str = "") -> None:
    """`kind` is strong, heading, quiet, notice, alert or done."""
    st.html(paragraph(words, kind))


def table(label: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    st.html(f'<table class="zsdx" aria-label="{escape(label)}">{line("th", columns)}{body}</table>')
