"""What a model needs, beyond its two encoders, to turn embeddings into numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

from torch import Tensor
from torch.nn import functional as F

from zsdx.language.clause import Clause, Disease
from zsdx.scoring.combine import Found, Verdict, combine
from zsdx.scoring.evidence import Calibration, Evidence, find
from zsdx.scoring.examples import Example, Line, Refined, fit_line
from zsdx.scoring.grids import Grids
from zsdx.scoring.likeness import whitening
from zsdx.scoring.site import Site
from zsdx.signs import INDEX
from zsdx.vision.encoder import SeenFilm


@dataclass(frozen=True, eq=False)
class Scorer:
    anchors: Tensor
    """One for each sign, then one for each class that the user trained."""
    calibration: Calibration
    references: Grids
    """Films from the validation split, which a score is set beside."""
    normal: Tensor
    """Which of them are normal."""
    site: Site | None = None
    digest: str = ""
    """Of the weights, once they are stored."""
    encoder: str = ""
    """A digest of the patch networks alone."""
    _usual: WeakKeyDictionary[Disease, Verdict] = field(default_factory=WeakKeyDictionary, init=False)
    _lines: WeakKeyDictionary[Disease, Line] = field(default_factory=WeakKeyDictionary, init=False)

    @property
    def adaptation(self) -> str:
        return self.site.words() if self.site else ""

    @property
    def version(self) -> str:
        return ", ".join(filter(None, [self.digest, self.adaptation]))

    @cached_property
    def whitened(self) -> Tensor:
        """Empty for a model of a format that kept no traits."""
        traits = self.references.traits
        return whitening(traits) if traits.numel() else traits

    def grids(self, films: Sequence[SeenFilm]) -> Grids:
        grids = Grids.of(films)
        return self.site.adapt(grids, self.calibration) if self.site else grids

    def example(self, film: SeenFilm, having: bool) -> Example:
        return Example(having, self.grids([film]), self.calibration, self.encoder)

    def _evidence(self, grids: Grids, calibration: Calibration, clause: Clause) -> Evidence:
        assert clause.embedding is not None
        # A saved example may come from a model with more or fewer trained classes.
        blend = F.pad(self.anchors @ clause.embedding, (0, grids.signs.shape[1] - len(self.anchors)))
        return find(grids, calibration, blend, clause)

    def found(self, grids: Grids, disease: Disease, calibration: Calibration | None = None) -> Found:
        used = (clause for clause in disease.clauses if clause.used)
        return [(clause, self._evidence(grids, calibration or self.calibration, clause)) for clause in used]

    def sign(self, grids: Grids, name: str, size: str = "any") -> Evidence:
        clause = Clause(name, size=size, embedding=self.anchors[INDEX[name]])
        return self._evidence(grids, self.calibration, clause)

    def line(self, disease: Disease) -> Line | None:
        """What a disease's examples add to its words, if it has any."""
        if isinstance(disease, Refined) and disease not in self._lines:
            self._lines[disease] = fit_line(
                disease.examples,
                lambda grids, calibration: combine(self.found(grids, disease, calibration)),
                self.references,
                self.calibration,
                self.encoder,
                self.whitened,
            )
        return self._lines.get(disease)

    def verdict(self, grids: Grids, disease: Disease, found: Found) -> Verdict:
        line = self.line(disease)
        return line.apply(combine(found), grids, self.calibration) if line else combine(found)

    def on_references(self, disease: Disease) -> Verdict:
        """The verdict on the reference films, kept for as long as the caller keeps the disease."""
        if disease not in self._usual:
            found = self.found(self.references, disease)
            self._usual[disease] = self.verdict(self.references, disease, found)
        return self._usual[disease]
