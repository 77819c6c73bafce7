"""Where the words and sentences of typed text lie. Layout only: the reader decides what they mean."""

import re

# A word with any accents and invisible marks in it, a run of line breaks, a tab, or one other character.
WORD = re.compile(r"[^\W_](?:[^\W_]|[\u00ad\u0300-\u036f\u200b-\u200d])*|[\r\n]\s*|\t|\S")
# To a stop that is followed by a space, or to a line break that no lower-case word follows.
_SENTENCE = re.compile(r"\w.*?(?:[.!?]+(?=\s|$)|。|(?=[\r\n]+(?![\r\na-z]))|$)", re.DOTALL)


def sentences(text: str) -> list[tuple[int, int]]:
    return [sentence.span() for sentence in _SENTENCE.finditer(text)]


def whole_words(text: str, start: int, end: int) -> str:
    """That stretch of the text, widened to the words that it starts and ends in."""
    while start and text[start - 1 : start + 1].isalpha():
        start -= 1
    while end < len(text) and text[end - 1 : end + 1].isalpha():
        end += 1
    return text[start:end]
