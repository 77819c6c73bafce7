"""Terse notes, in which a "no" must not run on into the next statement, though a side may."""

from dataclasses import replace

from zsdx.data.grammar import Grammar, Segment, carry_side
from zsdx.language.clause import DISEASE_NAME, PLACE_ONLY, Place
from zsdx.language.network import SIGN_NAMES


class Shorthand(Grammar):
    """The whole grammar, with a large share of terse notes mixed in."""

    def _terse(self, frame: str, polarity: str) -> Segment:
        item = self._sign(self._kind("names"), 0.25, article=False)
        return replace(item, text=frame.replace("@", item.text), polarity=polarity)

    def _sided(self) -> Segment:
        """A side that is said twice over: as "R>L", or as the viewer sees it too."""
        frames, kind = self.frames["shorthand"], self._kind("names", lungs=True)
        if self._chance(0.7):
            order = self.random.choice(["{0} {1}", "{1} {0}", "{1}, {0}", "{1} ({0})"])
            return Segment(
                order.format(self._say(frames["uneven"]), self._name(kind)), kind, place=Place("both")
            )
        side, other = self.random.sample(["left", "right"], 2)
        gloss = self._say(frames["viewer"]).replace("@", other)
        whose = self.random.choice(["the", "the patient's"])
        return Segment(f"{self._name(kind)} in {whose} {side} lung {gloss}", kind, place=Place(side))

    def _exception(self) -> Segment:
        """A place where the sign just named is not, which must not be read as where it is."""
        part, place = self._place("part", Place())
        return Segment(
            self._say(self.frames["shorthand"]["except"]).replace("@", part), PLACE_ONLY, "absent", place
        )

    def _carried(self) -> list[Segment]:
        """A side that is said once, and holds for the signs that are tied to it."""
        first = self._sign(
            self.random.choice(["lung opacity", self._kind("names", lungs=True), "pleural effusion"]), 1
        )
        if first.place.side == "any":
            return self._carried()
        segments = [first]
        for _ in range(self.random.choice([1, 1, 2])):
            polarity = self.random.choice(["present", "present", "possible"])
            kind = self.random.choice(
                [self._kind("names"), self._kind("names", lungs=True), "pleural effusion"]
            )
            item, listed = self._sign(kind, 0.15), self._chance(0.15)
            join = (
                ","
                if listed
                else self._say([*self.frames["joins"][polarity], *["and"] * 2 * (polarity == "present")])
            )
            polarity = "present" if listed else polarity
            segments.append(replace(item, text=f"{join} {item.text}", polarity=polarity, tied=not listed))
            carry_side(*segments[-2:])
        if self._chance(0.25):  # here the side must not carry
            lung = self._say(self.frames["other"]["other_lung"])
            clear = self.expand(
                f"{{,|,|, but|, and|and|, while}} {lung} {{is|looks|}} {{clear|clear|<fine>}}"
            )
            return [
                *segments[: self.random.randint(1, 2)],
                Segment(clear, "lung opacity", "absent", Place("other")),
            ]
        return segments

    def _bare(self) -> Segment:
        """A name and nothing else, which is the commonest description of all."""
        kind = self.random.choice(
            [kind for kind, entry in self.signs.items() if "names" in entry] + [DISEASE_NAME]
        )
        name = kind if kind in SIGN_NAMES and self._chance(0.4) else self._say(self.signs[kind]["names"])
        return Segment(name, kind)

    def sentence(self, seed: int) -> list[Segment]:
        segments, frames, roll = super().sentence(seed), self.frames["shorthand"], self.random.random()
        if roll < 0.04:
            return [self._sided()]
        if roll < 0.08:
            denied, meant = map(self.expand, frames["contrast"])
            return [self._terse(denied, "absent"), self._terse(meant, "present")]
        if roll < 0.17:
            return [self._sign(self._kind("names", lungs=True), 0.6), self._exception()]
        if roll < 0.32:
            join = self.expand("{,|,|,|,|,| and|} ")
            polarities = self.random.choices(
                ["present", "absent", "possible"], [4, 4, 1], k=self.random.randint(2, 4)
            )
            return [self._terse(join * bool(i) + self._say(frames[p]), p) for i, p in enumerate(polarities)]
        if roll < 0.52:
            return self._carried()
        if roll < 0.62:
            return [self._bare()]
        return segments
