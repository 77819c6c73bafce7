"""What a model needs, beyond its two encoders, to turn embeddings into numbers."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

from torch import Tensor

from zsdx.errors import DescriptionError
from zsdx.language.clause import Clause, Disease
from zsdx.scoring.combine import Found, Match, combine
from zsdx.scoring.evidence import Calibration, Evidence, find, sign_logits
from zsdx.scoring.examples import Example, Refined
from zsdx.scoring.likeness import whitening
from zsdx.scoring.maps import FilmMaps
from zsdx.scoring.probe import LinearProbe, fit_probe
from zsdx.scoring.site import Site
from zsdx.signs import Vocabulary
from zsdx.vision.encoder import SeenFilm


@dataclass(frozen=True, eq=False)
class Scorer:
    vocabulary: Vocabulary
    anchors: Tensor
    """One for each sign, then one for each class that the user trained."""
    calibration: Calibration
    references: FilmMaps
    """Films from the validation split, which a score is set beside."""
    normal: Tensor
    """Which of them are normal."""
    site: Site | None = None
    digest: str = ""
    """Of the settings, the weights and the text reader, once they are stored. The site is left out."""
    encoder: str = ""
    """A digest of the patch networks alone."""
    _usual: WeakKeyDictionary[Disease, Match] = field(default_factory=WeakKeyDictionary, init=False)
    _probes: WeakKeyDictionary[Disease, LinearProbe] = field(default_factory=WeakKeyDictionary, init=False)

    @property
    def adaptation(self) -> str:
        return self.site.words() if self.site else ""

    @property
    def version(self) -> str:
        if not self.site:
            return self.digest
        digest = hashlib.sha256(f"{self.digest} {self.site.digest}".encode()).hexdigest()
        return f"{digest[: len(self.digest)]}, {self.adaptation}"

    @cached_property
    def whitened(self) -> Tensor:
        """Empty for a model of a format that kept no features."""
        features = self.references.features
        return whitening(features) if features.numel() else features

    def maps(self, films: Sequence[SeenFilm]) -> FilmMaps:
        maps = FilmMaps.of(films)
        return self.site.adapt(maps, self.calibration, self.vocabulary) if self.site else maps

    def sign_logits(self, maps: FilmMaps) -> Tensor:
        """The log-odds of every sign, anywhere on each film."""
        return sign_logits(maps, self.calibration, self.vocabulary)

    def example(self, film: SeenFilm, having: bool) -> Example:
        return Example(having, self.vocabulary.map_names, self.maps([film]), self.calibration, self.encoder)

    def _evidence(self, maps: FilmMaps, calibration: Calibration, clause: Clause) -> Evidence:
        assert clause.embedding is not None
        if clause.sign not in self.vocabulary:
            raise DescriptionError(
                f'"{clause.text}" was read by another model, and this one has no sign {clause.sign}. '
                "Describe the disease again with this model."
            )
        return find(maps, calibration, self.vocabulary, self.anchors @ clause.embedding, clause)

    def found(self, maps: FilmMaps, disease: Disease, calibration: Calibration | None = None) -> Found:
        used = (clause for clause in disease.clauses if clause.used)
        return [(clause, self._evidence(maps, calibration or self.calibration, clause)) for clause in used]

    def sign(self, maps: FilmMaps, name: str, size: str = "any") -> Evidence:
        clause = Clause(name, sign=name, size=size, embedding=self.anchors[self.vocabulary.index(name)])
        return self._evidence(maps, self.calibration, clause)

    def probe(self, disease: Disease) -> LinearProbe | None:
        """What a disease's examples add to its words, if it has any."""
        if isinstance(disease, Refined) and disease not in self._probes:
            self._probes[disease] = fit_probe(
                disease.examples,
                lambda maps, calibration: combine(self.found(maps, disease, calibration)),
                self.vocabulary,
                self.references,
                self.calibration,
                self.encoder,
                self.whitened,
            )
        return self._probes.get(disease)

    def match(self, maps: FilmMaps, disease: Disease, found: Found) -> Match:
        probe = self.probe(disease)
        return probe.apply(combine(found), maps, self.calibration) if probe else combine(found)

    def on_references(self, disease: Disease) -> Match:
        """The match on the reference films, kept for as long as the caller keeps the disease."""
        if disease not in self._usual:
            found = self.found(self.references, disease)
            self._usual[disease] = self.match(self.references, disease, found)
        return self._usual[disease]
