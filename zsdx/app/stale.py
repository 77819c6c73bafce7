"""Keeps one patient's results from showing under the next one's name.

Streamlit leaves each element of the last run in place, marked as stale, until it has redrawn that element.
"""

import streamlit as st

from zsdx.films import Film


def hiding_rule(film: Film) -> str:
    """HTML that hides what is stale below the patient's name, unless it is of this film."""
    name = f".stMain:not(:has(.drawn-{id(film)})) div:has(> .st-key-patient)"
    return f"<style>{name} ~ [data-stale=true], {name} ~ * [data-stale=true] {{ visibility: hidden }}</style>"


def mark_drawn(film: Film) -> None:
    """Say that the whole page is of this film."""
    st.html(f'<span hidden class="drawn-{id(film)}"></span>')
