"""Typed text to sentences of words. Layout only: the encoder decides what the words mean."""

import re
import unicodedata

_WORD = re.compile(r"[^\W_]+|\S")
_TICKS = {"[x]": "✓✔☑✅☒", "[ ]": "✗✘❌☐□", "'": "’‘`", "-": "–—‑−", '"': "“”"}
_SYMBOLS = {ord(symbol): plain for plain, symbols in _TICKS.items() for symbol in symbols}
_BULLET = re.compile(r"^(?:[•·▪◦●‣>#]+|[-*](?!ve\b)|\(?\d{1,2}[.)](?!\d)|\(?[a-h]\))\s*")
_FULL_STOP = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bpl)(?<!\b[lr]t)(?<!\b[lr])(?<!\bbilat)(?<!\bpulm)(?<!\bposs)(?<!\besp)(?<!\bapprox)"
    r"\.+(?:\s+|$|(?<=[a-z]{3}\.)(?=[a-z]{2}))|[;!|。]\s*|(?<=\w)\?\s+(?!(?:yes|no|none|y|n|absent|present)\b\s*(?:[.,;]|$))",
    re.IGNORECASE,
)
_OPEN_END = re.compile(
    r"(,|\b(a|an|the|of|in|on|at|to|and|or|nor|with|without|but|both|is|are|be|may|not|(?<![:?=-] )no))$",
    re.IGNORECASE,
)
_CONTINUES = re.compile(r"(and|or|nor|of|is|are)\b", re.IGNORECASE)
_MAX_WORDS = 100
# What comes before the name of another disease, in a comparison with it.
LIKE = re.compile(r"\b(?:like|similar to|resembl\w+|same as|as in|as for|mimics?)\s+(?:an? )?", re.IGNORECASE)


def words(text: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(text))


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(_SYMBOLS).replace("**", "")
    return "".join(c for c in text if c.isspace() or not unicodedata.category(c).startswith("C"))


def _lines(text: str) -> list[str]:
    """Wrapped lines joined, and each item of a list given its heading ("Absent: effusion")."""
    lines: list[str] = []
    heading, previous, headed_bullets = "", "", False
    prose = text.rstrip().endswith(".")
    for raw in map(str.strip, text.splitlines()):
        line = " ".join(
            _BULLET.sub(
                "", raw.replace("\t", ": ") if raw.count("\t") == 1 and len(raw.split("\t")[0]) > 3 else raw
            ).split()
        )
        bullet = bool(_BULLET.match(raw))
        wrapped = (
            previous
            and not bullet
            and ":" not in line
            and not previous.endswith((".", ":"))
            and (
                _OPEN_END.search(previous)
                or _CONTINUES.match(line)
                or (prose and (line[:1].islower() or text.isupper()))
            )
        )
        if not line:
            heading = heading if previous.endswith(":") else ""
        elif line.endswith(":"):
            heading, headed_bullets = f"{line} ", False
        elif wrapped:
            lines[-1] += f" {line}"
        else:
            if ":" in line or (headed_bullets and not bullet):
                heading = ""
            headed_bullets |= bullet
            lines.append(heading + line)
        previous = line
    return lines


def split_sentences(text: str) -> list[str]:
    sentences = []
    for line in _lines(_plain(text)):
        for sentence in _FULL_STOP.split(line):
            # The encoder reads only so far, so a run-on sentence is cut, at a comma if it has one.
            while len(found := words(sentence)) > _MAX_WORDS:
                limit = found[_MAX_WORDS].start()
                cut = sentence.rfind(",", 0, limit) + 1 or limit
                sentences.append(sentence[:cut])
                sentence = sentence[cut:]
            sentences.append(sentence)
    return [sentence.strip() for sentence in sentences if any(c.isalnum() for c in sentence)]
