"""Film to patch embeddings. This half is computed once per film, whatever is asked of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from zsdx.films import Film
from zsdx.vision import framing
from zsdx.vision.anatomy import Anatomy, locate
from zsdx.vision.familiarity import Familiarity, traits
from zsdx.vision.framing import Floats, Pixels, Window
from zsdx.vision.networks import STRIDE, PatchNet, SurveyNet
from zsdx.vision.survey import admit

MAP_SIDE = 128
_OUTLINE_SIDE = 64


@dataclass(frozen=True, eq=False)
class SeenFilm:
    """A film, the right way up, with its patches in the shared space."""

    film: Film
    notes: tuple[str, ...]
    frame: Window
    """The square of the film that the patches span."""
    patches: Tensor = field(repr=False)
    anatomy: Anatomy = field(repr=False)
    lungs: Floats = field(repr=False)
    """The outline of both lungs over the frame."""

    def on_film(self, values: Floats) -> Floats:
        """A map over the frame as a map over the whole film, `MAP_SIDE` on its longer side."""
        longest = max(self.film.pixels.shape)
        rows, columns = (max(1, round(side * MAP_SIDE / longest)) for side in self.film.pixels.shape)
        smooth = ndimage.gaussian_filter(
            framing.resample(values, self.frame, Window(0, 0, longest), (rows, columns)),
            0.012 * MAP_SIDE * self.frame.side / longest,
        )
        return smooth * (values.max() / max(smooth.max(), 1e-30))


class ImageEncoder:
    def __init__(
        self, survey: SurveyNet, members: Sequence[PatchNet], size: int, familiarity: Familiarity
    ) -> None:
        self.survey = survey
        self.members = members
        self.size = size
        self.familiarity = familiarity

    def _embed(self, square: Pixels) -> Tensor:
        looks = []
        for net in self.members:
            picture = torch.from_numpy(net.greys(square)).to(next(net.parameters()).device)
            # Signs look the same in a mirror, so two looks steady each other. Sides come from anatomy.
            straight, *mirrored = net(torch.stack([picture, picture.flip(1)])[: 1 + net.mirror, None])
            looks += [straight, *(look.flip(1) for look in mirrored)]
        return torch.stack(looks).mean(0).cpu().half()

    @torch.inference_mode()
    def see(self, film: Film, any_view: bool = False) -> SeenFilm:
        admitted = admit(self.survey, film, any_view)
        survey = admitted.survey
        frame = framing.around_lungs(survey.lungs, survey.window)
        lungs = np.stack(
            [framing.resample(lung, survey.window, frame, (_OUTLINE_SIDE,) * 2) for lung in survey.lungs]
        )
        patches = self._embed(framing.cut(admitted.inner, frame, self.size))
        located = locate(lungs, self.size // STRIDE)
        notes = self.familiarity.notes(film, *traits(self.survey, admitted.inner, frame)) + admitted.notes
        return SeenFilm(
            admitted.film, notes, frame.moved(*admitted.offset), patches, located, lungs.max(axis=0)
        )
