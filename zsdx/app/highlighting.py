"""A description as HTML, with each mention marked by how it was read. Colour never stands alone."""

from collections.abc import Sequence
from html import escape

from zsdx.language.clause import Clause
from zsdx.language.corrections import IGNORED
from zsdx.language.likeness import Likeness
from zsdx.language.mention import LIKENESS, Place
from zsdx.language.words import WORD

_TITLE = "Your words, as they were read"
POLARITIES = {
    "present": "present",
    "possible": "may be present",
    "absent": "absent",
    "rare": "usually absent",
}


def _label(clause: Clause) -> str:
    """Short enough to stand in the line."""
    assert clause.mention
    if clause.mention.sign == IGNORED:
        return "ignored"
    if clause.mention.sign == LIKENESS:
        return "nothing borrowed"
    place = clause.place if clause.used else Place()
    return ", ".join(filter(None, [clause.sign, POLARITIES[clause.mention.polarity], place.words()]))


def _mention(words: str, clause: Clause) -> str:
    assert clause.mention
    states = {
        "doubtful": clause.doubtful,
        "the model cannot assess this": clause.unseen,
        "corrected": clause.corrected,
    }
    flags = [state for state, holds in states.items() if holds]
    kind = clause.mention.polarity if clause.used else "unused"
    classes = " ".join(["mention", kind, *(["doubtful"] if clause.doubtful else [])])
    return (
        f'<span class="{classes}" role="button" tabindex="0" '
        f'data-start="{clause.mention.start}" data-end="{clause.mention.end}">'
        f"<mark>{escape(words)}</mark> <small>{escape(_label(clause))}"
        + "".join(f" <b>{flag}</b>" for flag in flags)
        + "</small></span>"
    )


def _likeness(words: str) -> str:
    return f'<span class="mention borrowed"><mark>{escape(words)}</mark> <small>borrowed from</small></span>'


def _plain(text: str, start: int, end: int) -> str:
    """Each word can be chosen, to add a mention that was missed."""
    html, done = [], start
    for word in WORD.finditer(text, start, end):
        if word[0][0].isalnum():
            html.append(escape(text[done : word.start()]))
            html.append(f'<span data-start="{word.start()}" data-end="{word.end()}">{escape(word[0])}</span>')
            done = word.end()
    return "".join(html) + escape(text[done:end])


def highlighted(text: str, clauses: Sequence[Clause], likened: Sequence[Likeness]) -> str:
    marks = {
        (mention.start, mention.end): _mention(text[mention.start : mention.end], clause)
        for clause in clauses
        if (mention := clause.mention)
    }
    for start, end, _ in likened:
        if not any(clause.mention and clause.mention.overlaps(start, end) for clause in clauses):
            marks[start, end] = _likeness(text[start:end])
    html, done = [], 0
    for (start, end), mark in sorted(marks.items()):
        html += [_plain(text, done, start), mark]
        done = end
    html.append(_plain(text, done, len(text)))
    return f'<p class="zsdx mentions" role="group" aria-label="{_TITLE}">{"".join(html)}</p>'
