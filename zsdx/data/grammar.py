"""Composes the model-written phrases into sentences whose meaning is known, clause by clause."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from itertools import pairwise
from random import Random
from typing import Any

from zsdx.data.sign_table import SignTable
from zsdx.language.clause import ATTRIBUTES, DISEASE_NAME, PLACE_ONLY, Place
from zsdx.language.network import SIGN_NAMES
from zsdx.signs import ABNORMAL

ANY_WORD = "¤"
"""Stands for a word drawn at random from the encoder's vocabulary."""
_CHOICE = re.compile(r"\{([^{}]*)\}")
_REFERENCE = re.compile(r"<([a-z]+)>")
_SIGNS = [row for row in SignTable.read().rows if row.name in SIGN_NAMES]
_PLEURAL = tuple(sign.name for sign in _SIGNS if sign.lies == "pleura")
_WHOLE = (ABNORMAL, *(sign.name for sign in _SIGNS if not sign.regional))
# These fill both lungs, wherever the sign named before them lies.
_EVERYWHERE = ("pulmonary edema", "emphysema", "miliary pattern")
# How often each kind is drawn; the rest have 1.
_COMMON = {
    "lung opacity": 3,
    "consolidation": 3,
    "ground-glass opacity": 2.5,
    "pleural effusion": 3,
    "pneumothorax": 2,
    "enlarged heart": 2,
    "nodule": 1.7,
    "mass": 1.5,
    "atelectasis": 1.5,
    "not visible": 2.5,
    "not learned": 3,
    "unrelated": 0.6,
    "detail": 0.8,
    "gas in the chest wall": 0.4,
    "hiatus hernia": 0.4,
}


def load_phrases(name: str) -> dict[str, Any]:
    return tomllib.loads((files("zsdx.data") / "phrases" / f"{name}.toml").read_text("utf-8"))


@dataclass
class Segment:
    """The words of one clause, and what they mean."""

    text: str
    kind: str
    polarity: str = "present"
    place: Place = field(default_factory=Place)
    join: str = "and"
    size: str = "any"
    placed: bool = False
    """It has place words of its own, even if they only say "anywhere"."""
    tied: bool = False
    """Its opening word ties it to the clause before, as "with" does and a comma does not."""


def _in_lungs(kind: str) -> bool:
    return kind in SIGN_NAMES and kind not in _PLEURAL + _WHOLE


def carry_side(before: Segment, item: Segment) -> None:
    """In "left basal opacity, likely atelectasis, with an effusion", all three are on the left."""
    regional = all(
        s.kind in SIGN_NAMES and s.kind not in _WHOLE and s.polarity in ("present", "possible")
        for s in (before, item)
    )
    follows = (item.tied or before.kind == "lung opacity") and item.kind not in _EVERYWHERE
    if regional and follows and before.place.side != "any" and not (item.placed or item.place.stated()):
        item.place = Place("same")


class Grammar:
    def __init__(self) -> None:
        self.signs = load_phrases("signs")
        self.frames = load_phrases("frames")
        self.random = Random()

    def lexicon(self) -> list[str]:
        """The English words that are trained on, which typing slips are corrected to."""
        entries = [
            {k: v for k, v in entry.items() if k != "held_out"}
            for kind, entry in self.signs.items()
            if kind != "other language"
        ]
        text = str([entries, self.frames])
        # "opacit{y|ies}" and the like are only whole once they are expanded.
        self.random.seed(0)
        text = re.sub(r"\w+\{[^{}]*\}", lambda m: " ".join(self.expand(m[0]) for _ in range(12)), text)
        return sorted(set(re.findall(r"[a-z]{4,}", text)))

    def expand(self, template: str) -> str:
        words, previous = self.frames["words"], None
        while template != previous:
            previous = template
            template = _CHOICE.sub(lambda m: self.random.choice(m[1].split("|")), template)
            template = _REFERENCE.sub(lambda m: self.random.choice(words.get(m[1], [m[0]])), template)
        return template

    def _say(self, templates: Sequence[str]) -> str:
        return self.expand(self.random.choice(templates))

    def _chance(self, share: float) -> bool:
        return self.random.random() < share

    def _kind(self, having: str, lungs: bool = False) -> str:
        kinds = [k for k, entry in self.signs.items() if having in entry and (_in_lungs(k) or not lungs)]
        return self.random.choices(kinds, [_COMMON.get(kind, 1) for kind in kinds])[0]

    def _place(self, form: str, taken: Place, sides_only: bool = False) -> tuple[str, Place]:
        """Words for a place that adds to `taken` without contradicting it."""
        for _ in range(20):
            entry = self.random.choice(self.frames["places"][: 6 if sides_only else None])
            place = Place(**{key: value for key, value in entry.items() if isinstance(value, str)})
            if form in entry and not place.stated().keys() & taken.stated().keys():
                return self._say(entry[form]), place.over(taken)
        return "", taken

    def _placed(self, kind: str, before: int, after: int) -> tuple[str, str, Place]:
        """Words to go before and after a sign, and the place that they give."""
        head, tail, place = "", "", Place()
        if kind in _WHOLE:
            return head, tail, place
        for _ in range(before):
            text, place = self._place("before", place, kind in _PLEURAL and self._chance(0.8))
            head += text + (
                ", " if before > 1 and self._chance(0.15) and " " not in text and not head else " "
            )
        for index in range(after):
            text, place = self._place("after", place, kind in _PLEURAL and self._chance(0.8))
            join = self._say(
                ["{|||,}", "{|||,}", "{|,|, and| and}" if index else "{||||| that is|, which are}"]
            )
            tail += f"{join} {self.expand('<mostly>')}{text}" if text else ""
        return head, tail, place

    def _name(self, kind: str) -> str:
        entry = self.signs[kind]
        free = "paraphrases" in entry and self._chance(0.5 if kind in SIGN_NAMES else 0.15)
        words = self._say(entry["paraphrases" if free else "names"]).split()
        if kind in SIGN_NAMES and self._chance(0.12):  # one strange word must not hide a sign
            at = self.random.randrange(len(words))
            words[at : at + (len(words) > 5)] = [ANY_WORD]
        return " ".join(words)

    def _sign(self, kind: str, placed: float, article: bool = True) -> Segment:
        before, after = (
            (self.random.choice([0, 1, 1, 2]), self.random.choice([0, 0, 1, 1, 1, 2, 3]))
            if self._chance(placed)
            else (0, 0)
        )
        head, tail, place = (
            self._placed(kind, before, after)
            if kind in SIGN_NAMES or self._chance(0.3)
            else ("", "", Place())
        )
        name = self._name(kind)
        amount, size = "any", ""
        if kind in ("nodule", "mass"):  # here size decides which of the two it is
            size = self.expand("<size> ") if self._chance(0.15) and re.search("nodul|mass", name) else ""
        elif self._chance(0.2):
            amount = self.random.choice(ATTRIBUTES["size"])
            size = self.expand(f"<{amount}> ")
            if amount != "any" and (kind == "lung opacity" or (_in_lungs(kind) and self._chance(0.2))):
                size = self.expand(f"{{a |}}{amount} {{area|areas|patch|region}} of ")
        size += (
            self.expand("<quality> ")
            if kind in SIGN_NAMES and kind not in _WHOLE and self._chance(0.1)
            else ""
        )
        if _in_lungs(kind) and self._chance(0.07):
            tail = self.random.choice([" <edged>" + tail, tail + " <edged>"])
        if head.endswith("patchy ") and self._chance(0.3):
            head, place = (
                head + self.expand("{or|and|to} {confluent|diffuse|focal|lobar} "),
                replace(place, spread="any"),
            )
        lead = self.expand("<article>") if article and not size.startswith("a ") else ""
        if lead or head or size:
            name = re.sub("^an? ", "", name)
        text = f"{lead}{size}{head}{name}{self.expand(tail)}"
        return Segment(text, kind, place=place, size=amount, placed=bool(before + after))

    def _list(self, polarity: str, placed: float, most: int = 4) -> list[Segment]:
        """One or more signs that share a polarity, and sometimes a place."""
        negated = polarity in ("absent", "rare")
        count = min(most, self.random.choice([1, 1, 1, 1, 2, 2, 3, 4]))
        shared = count > 1 and self._chance(0.15 if negated else 0.45)
        own = 0 if shared else placed * (0.3 if negated else 1) / count**0.5
        items = [
            self._sign(self._kind("names", shared), own, not negated and not shared) for _ in range(count)
        ]
        if shared:
            head, tail, place = self._placed(
                items[0].kind, self.random.choice([0, 1, 1]), self.random.choice([0, 1, 1, 2, 3])
            )
            items = [replace(item, place=place) for item in items]
            items[0].text, items[-1].text = head + items[0].text, items[-1].text + tail
        elif (
            count > 1
            and all(_in_lungs(item.kind) for item in items)
            and not all(item.place.stated() for item in items)
        ):
            return self._list(polarity, placed, most)  # a reader would take the one place for all
        last = self._say(
            [
                "{or|or|or|or|, or|, or|nor|and|/|,}"
                if negated
                else "{and|and|and|and|, and|,|,|or|and/or|&|/|versus}"
            ]
        )
        if negated and last == "," and count > 1:
            # "No pneumothorax, large right effusion": only bare signs carry on such a list.
            items = [Segment(self._name(item.kind), item.kind) for item in items]
        for index, item in enumerate(items):
            item.polarity = polarity
            if index:
                item.text = f"{last if index == count - 1 or last == '/' else ','} {item.text}"
                item.tied = not item.text.startswith(",")
                item.join = "or" if not negated and ("or" in last or last in ("/", "versus")) else "and"
        return items

    def _framed(self, polarity: str, most: int = 4) -> tuple[list[Segment], bool]:
        """A list inside a frame, and whether the frame opens with words of its own."""
        frames = self.frames["polarity"][polarity]
        opening, closing = self._say(frames["around" if self._chance(0.35) else "before"]).split("@")
        items = self._list(polarity, 0.6, most if opening else 1 if closing[0] != " " or most < 4 else 3)
        if (
            not opening
            and len(items) > 1
            and items[-1].text.startswith(", ")
            and not items[-1].text.startswith((", or", ", and"))
        ):
            items[-1].text = "and" + items[-1].text[1:]  # after a bare comma, "rare" is of the last sign only
        items[0].text = opening + items[0].text
        items[-1].text += closing
        return items, bool(opening)

    def _state(self) -> Segment:
        """As in "the heart is not enlarged" and "clear lungs"."""
        if self._chance(0.22):
            kind = self._kind("normal")
            return Segment(self._say(self.signs[kind]["normal"]), kind, "absent")
        kind, place = self._kind("states"), Place()
        subject, sick, well = self.random.choice(self.signs[kind]["states"])
        subject = self.expand(subject)
        healthy = bool(well) and self._chance(0.5)
        if subject == "<lung>" and healthy and self._chance(0.35):
            subject, place = self._say(self.frames["other"]["other_lung"]), Place("other")
        elif subject == "<lung>":
            subject, place = self._place("part", place)
        elif subject in ("<lobe>", "<angle>"):
            side, zone = self.random.choice(["left", "right"]), self.random.choice(["upper", "lower"])
            place = Place(side, zone if subject == "<lobe>" else "any")
            subject = f"the {side} " + self.expand(
                f"{zone} lobe" if subject == "<lobe>" else "{costophrenic|cp} angle"
            )
        polarity = self.random.choices(
            ["present", "possible", "absent", "rare"], [16, 1, 1, 0] if healthy else [8, 2, 3, 1]
        )[0]
        subject = subject.removeprefix("the ") if self._chance(0.3) else subject
        text = (
            f"{subject} {self._say(self.frames['verbs'][polarity])} {self.expand(well if healthy else sick)}"
        )
        if _in_lungs(kind) and self._chance(0.3):
            words, place = self._place("after", place, healthy)
            text += f" {self.expand('<mostly>')}{words}"
        return Segment(
            text,
            kind,
            {"present": "absent", "absent": "present"}.get(polarity, polarity) if healthy else polarity,
            place,
        )

    def _normal_parts(self) -> list[Segment]:
        """As in "the heart and lungs are normal" and "normal heart size and vessels"."""
        kinds = [self._kind("parts") for _ in range(self.random.choice([1, 2, 2, 2, 3, 4]))]
        items = [Segment(self._say(self.signs[kind]["parts"]), kind, "absent") for kind in kinds]
        for item in items[1:]:
            item.text = self.expand("{and|and|, and|&} " if item is items[-1] else ", ") + item.text
        stable = self._chance(0.12)  # which says nothing of whether they are normal
        opening, closing = self._say(self.frames["other"]["stable" if stable else "all_normal"]).split("@")
        items[0].text = opening + items[0].text
        items[-1].text += closing
        return [Segment(item.text, "detail") for item in items] if stable else items

    def _spared(self) -> Segment:
        part, place = self._place("part", Place())
        if self._chance(0.3):
            words, place = self._place("after", Place(), sides_only=self._chance(0.6))
            return Segment(
                self.expand("{none|not|nothing|but not|never} ") + words, PLACE_ONLY, "absent", place
            )
        if self._chance(0.15):
            return Segment(
                self.expand("{with |}") + self.random.choice(["apical sparing", "upper zone sparing"]),
                PLACE_ONLY,
                "absent",
                Place(zone="upper"),
            )
        if self._chance(0.15):
            words, place = self.random.choice(
                [
                    ("basal", Place(zone="lower")),
                    ("subpleural", Place(depth="peripheral")),
                    ("peripheral", Place(depth="peripheral")),
                    ("central", Place(depth="central")),
                    ("perihilar", Place(depth="central")),
                ]
            )
            return Segment(self.expand("{with |}") + f"{words} sparing", PLACE_ONLY, "absent", place)
        return Segment(
            self._say(self.frames["other"]["spared"]).replace("@", part), PLACE_ONLY, "absent", place
        )

    def _place_only(self) -> Segment:
        if self._chance(0.2):
            part, place = self._place("part", Place())
            return Segment(
                self._say(self.frames["other"]["affected"]).replace("@", part), PLACE_ONLY, place=place
            )
        before = self.random.choice([0, 0, 1, 2])
        head, tail, place = self._placed(
            "lung opacity", before, self.random.choice([0, 0, 1] if before else [1, 1, 2, 3])
        )
        text = re.sub(r"^,|^ that is|^, which are| of\s*$", "", head + tail).strip()
        return Segment(
            self._say(self.frames["other"]["place_only"]).replace("@", text), PLACE_ONLY, place=place
        )

    def _comparison(self) -> Segment:
        kind = DISEASE_NAME if self._chance(0.75) else self._kind("names", lungs=True)
        text = self._say(self.frames["other"]["like"]).replace("@", self._say(self.signs[kind]["names"]))
        words, place = (
            self._place(self.random.choice(["before", "after", "after"]), Place())
            if self._chance(0.7)
            else ("", Place())
        )
        return Segment(
            text + (self.expand("{, but| but|, except|, only|,} <mostly>") + words if words else ""),
            kind,
            place=place,
        )

    def _interpreted(self) -> list[Segment]:
        """A shadow in a place, then what it is taken for or what lies beside it."""
        first = self._sign(self.random.choice(["lung opacity", self._kind("names", lungs=True)]), 1)
        polarity = self.random.choice(["present", "possible"])
        items = self._list(polarity, 0.15, 2)
        items[0].text = f"{self._say(self.frames['joins'][polarity])} {items[0].text}"
        items[0].tied = True
        return [first, *items]

    def _polarity(self) -> str:
        return self.random.choices(["present", "possible", "absent", "rare"], [4, 2, 4, 1])[0]

    def _opening(self) -> list[Segment]:
        roll = self.random.random()
        if roll < 0.06:
            return self._normal_parts()
        if roll < 0.11:
            return self._interpreted()
        if roll < 0.36:
            items = self._list("present", 0.7)
            if (
                len(items) == 1
                and _in_lungs(items[0].kind)
                and not items[0].place.stated()
                and self._chance(0.5)
            ):
                part, place = self._place("part", Place())
                opening = self.expand("{in @ there is|in @,|@ shows|@ contains|@:|@ has|@ show}").replace(
                    "@", part
                )
                return [replace(items[0], text=f"{opening} {items[0].text}", place=place)]
            return items
        if roll < 0.75:
            return self._framed(self._polarity())[0]
        if roll < 0.92:
            return [self._state()]
        return [
            self._comparison() if roll < 0.955 else self._spared() if roll < 0.965 else self._place_only()
        ]

    def _continuation(self, last: Segment) -> list[Segment]:
        roll, joins = self.random.random(), self.frames["joins"]
        if roll < 0.42 and last.polarity == "present":
            polarity = self._polarity()
            items, join = self._list(polarity, 0.5, 3), self._say(joins[polarity])
            items[0].tied = True
        elif roll < 0.5 and last.polarity == "present" and _in_lungs(last.kind):
            items, join = [self._spared()], self.expand("{,|,|, and||that}")
        elif roll < 0.58 and (roll > 0.3 or last.polarity == "present"):
            # Shorthand: a sign with a place or size of its own starts afresh.
            item = self._sign(self._kind("names"), 0.8, False)
            if item.size == "any" and (not item.place.stated() or self._chance(0.3)):
                word = "new" if item.kind in ("nodule", "mass") else self.expand("{small|large|moderate}")
                item.text, item.size = f"{word} {item.text}", word if word in ATTRIBUTES["size"] else "any"
            items, join = [item], self.expand("{,|,|,|,|, but|}")
        elif roll < 0.61:
            items, join = self._normal_parts(), self.expand("{,|, but|, with}")
        elif roll < 0.76:
            items, join = [self._state()], self._say([*joins["neutral"], "and", "and", "with"])
        else:
            polarity = self._polarity()
            items, opened = self._framed(polarity, 3)
            join = self._say(joins["neutral"] + (["and", ""] if opened else []))
        items[0].text = f"{join} {items[0].text}"
        return items

    def sentence(self, seed: int) -> list[Segment]:
        self.random.seed(seed)
        if self._chance(0.08):
            kind = self._kind("sentences") if self._chance(0.7) else "other language"
            return [Segment(self._say(self.signs[kind]["sentences"]), kind)]
        segments = self._opening()
        while len(segments) < 6 and self._chance(0.36):
            segments += self._continuation(segments[-1])
        for before, item in pairwise(segments):
            carry_side(before, item)
        if self._chance(0.015):
            kind = self.random.choice([DISEASE_NAME, "pneumonia", "pulmonary edema"])
            contrast = self._say(self.frames["other"]["unlike"]).replace(
                "@", self._say(self.signs[kind]["names"])
            )
            segments[0].text = f", {segments[0].text}"
            segments.insert(0, Segment(contrast, "unrelated"))
        elif self._chance(0.06):
            segments[0].text = self._say(self.frames["other"]["lead_in"]) + segments[0].text
        return segments
