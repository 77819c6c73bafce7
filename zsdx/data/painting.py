"""Lesions painted onto clear lungs, whose sign, density and place are known exactly.

They teach what the labels cannot: where a sign lies, haze against solid white, and patterns that
no label names. They are trained on and never evaluated on. Lengths are fractions of the frame,
which is about 35 cm wide.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy import ndimage, special

from zsdx.data.augment import noise
from zsdx.signs import ABNORMAL
from zsdx.vision.framing import Floats, Pixels, extent


class Canvas:
    """A framed clear film, and what has been painted on it."""

    def __init__(self, random: Generator, square: Pixels, lungs: Floats) -> None:
        self.random = random
        self.size = len(square)
        self.values = square.astype(np.float32)
        self.lungs = lungs
        self.y, self.x = (np.mgrid[: self.size, : self.size].astype(np.float32) + 0.5) / self.size
        quarter = self.size // 4
        self.tissue = float(
            np.percentile(square[2 * quarter : 3 * quarter, quarter:-quarter], random.uniform(55, 75))
        )
        self.air = float(np.percentile(square[quarter:-quarter, quarter // 2 : -quarter // 2], 3))
        self.shown: dict[str, Floats] = {}
        """Where each painted sign lies."""
        self.unsure: set[str] = set()
        """Signs that a reader might or might not call on this film."""

    def mark(self, where: Floats, *signs: str, unsure: tuple[str, ...] = ()) -> None:
        for sign in (*signs, ABNORMAL):
            self.shown[sign] = np.maximum(self.shown.get(sign, 0), np.clip(where, 0, 1))
        self.unsure.update(unsure)

    def noise(self, cells: float) -> Floats:
        return noise(self.random, self.size, min(cells, self.size))

    def blur(self, values: Floats, width: float) -> Floats:
        return ndimage.gaussian_filter(values, width * self.size, truncate=2.5)

    def lung(self) -> Floats:
        return self.lungs[self.random.integers(2)]

    def point(self, weight: Floats) -> tuple[float, float]:
        mass = np.cumsum(weight.ravel() ** 2 + 1e-9, dtype=float)
        index = int(np.searchsorted(mass, self.random.random() * mass[-1]))
        return float(self.x.flat[index]), float(self.y.flat[index])

    def distance(self, centre: tuple[float, float], radius: float, stretch: float) -> Floats:
        """1 on the edge of a randomly turned ellipse."""
        angle, ratio = self.random.uniform(0, np.pi), float(np.exp(self.random.uniform(0, stretch)))
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        x, y = self.x - centre[0], self.y - centre[1]
        return np.hypot((x * cos + y * sin) / ratio, (y * cos - x * sin) * ratio) / radius

    def region(self, widespread: float) -> Floats:
        """Where a lung disease lies: a few soft patches, or a slope through both lungs."""
        random, both = self.random, self.lungs.max(axis=0)
        if random.random() < widespread:
            lean = random.uniform(-4, 8) * (self.y - 0.5) + random.uniform(-10, 10) * (
                np.abs(self.x - 0.5) - 0.2
            )
            return special.expit(2 * (lean + 0.6 * self.noise(7) + random.uniform(0, 1.2))) * both
        cover = np.zeros_like(both)
        for _ in range(random.choice([1, 1, 2, 3, 4])):
            lung = self.lung()
            reach = self.distance(self.point(lung), random.uniform(0.05, 0.17), 0.4) + 0.2 * self.noise(12)
            cover = np.maximum(cover, special.expit((1 - reach) * random.uniform(3, 8)) * lung)
        return cover

    def whiten(self, share: Floats, detail: float = 0.35) -> None:
        """Replace a share of the air with soft tissue. Vessels fade with it; ribs stay faintly."""
        smooth = self.blur(self.values, 0.03)
        solid = np.maximum(self.tissue, smooth) + detail * (self.values - smooth)
        self.values += np.clip(share, 0, 1) * (solid - self.values)

    def strokes(
        self, where: Floats, count: int, length: float, width: float, angle: float, spread: float
    ) -> Floats:
        """Wandering lines that start in `where`."""
        fine = 2 * self.size
        image = Image.new("F", (fine, fine))
        pen = ImageDraw.Draw(image)
        for _ in range(count):
            heading = self.random.normal(angle, spread) + np.cumsum(self.random.normal(0, 0.17, 6))
            steps = (
                np.stack([np.cos(heading), np.sin(heading)], 1) * length * self.random.uniform(0.5, 1.3) / 6
            )
            path = (np.cumsum(steps, 0) - steps.sum(0) / 2 + self.point(where)) * fine
            pen.line(path.ravel().tolist(), self.random.uniform(0.5, 1), max(1, round(width * fine)))
        return np.asarray(image.reduce(2))


def _haze(canvas: Canvas) -> None:
    where = canvas.region(0.45)
    texture = 1 + canvas.random.uniform(0.04, 0.2) * canvas.noise(18) + 0.07 * canvas.noise(60)
    canvas.whiten(where * texture * canvas.random.uniform(0.2, 0.42))
    canvas.mark(
        where * 1.3,
        "ground-glass opacity",
        "lung opacity",
        unsure=("infiltrate", "pneumonia", "pulmonary edema"),
    )


def _consolidation(canvas: Canvas) -> None:
    random, where = canvas.random, canvas.region(0.06)
    if random.random() < 0.35:  # a fissure stops it sharply
        x, y = canvas.point(where)
        cut = special.expit(
            (canvas.y - y + random.uniform(-0.3, 0.3) * (canvas.x - x)) * random.choice([-120, 120])
        )
        where = np.clip(where * 1.3, 0, 1) * cut
    texture = 1 + random.uniform(0.02, 0.1) * canvas.noise(24) + 0.04 * canvas.noise(70)
    bronchi = canvas.blur(
        canvas.strokes(where, int(random.integers(0, 7)), 0.09, 0.005, random.uniform(0, 3), 0.5), 0.003
    )
    canvas.whiten(where * texture * random.uniform(0.62, 0.95) * (1 - 0.35 * bronchi))
    canvas.mark(
        where * 1.2, "consolidation", "lung opacity", "pneumonia", unsure=("infiltrate", "atelectasis")
    )


def _ball(canvas: Canvas, centre: tuple[float, float], radius: float, density: float) -> Floats:
    """Paint a lobulated sphere, and return the distance from its centre."""
    reach = canvas.distance(centre, radius, 0.18) + canvas.random.uniform(0.04, 0.2) * canvas.noise(
        1.2 / radius
    )
    depth = np.clip(1 - reach**2, 0, 1) ** canvas.random.uniform(0.35, 0.8)
    depth = canvas.blur(depth, radius * canvas.random.uniform(0.03, 0.25))
    canvas.values += (
        depth * density * np.maximum(canvas.tissue - canvas.values, 0.25 * (canvas.tissue - canvas.air))
    )
    return reach


def _lumps(canvas: Canvas, sign: str, radii: tuple[float, float], density: tuple[float, float]) -> None:
    random, both = canvas.random, canvas.lungs.max(axis=0)
    count = 1 if random.random() < 0.7 else int(random.integers(2, 12 if sign == "nodule" else 6))
    for _ in range(count):
        radius = random.uniform(*radii) * (0.8 if count > 3 else 1)
        reach = _ball(canvas, canvas.point(both), radius, random.uniform(*density))
        # Widened, so that a nodule smaller than a patch still marks the patch that it lies in.
        canvas.mark((reach * radius < max(radius, 0.03)).astype(np.float32), sign, "lung opacity")
    if count > 1:
        canvas.unsure.update(("nodule", "mass"))


def _nodules(canvas: Canvas) -> None:
    _lumps(canvas, "nodule", (0.012, 0.038), (0.25, 0.65))


def _masses(canvas: Canvas) -> None:
    _lumps(canvas, "mass", (0.045, 0.11), (0.45, 0.9))


def _cavity(canvas: Canvas) -> None:
    random, lung = canvas.random, canvas.lung()
    radius = random.uniform(0.03, 0.075)
    centre = canvas.point(canvas.blur(lung, 0.03) ** 3)
    reach = canvas.distance(centre, radius, 0.25) + 0.1 * canvas.noise(0.8 / radius)
    wall = special.expit((1 + random.uniform(0.1, 0.5) + 0.1 * canvas.noise(25) - reach) * 9)
    around = special.expit((random.uniform(1, 2.6) - reach + 0.4 * canvas.noise(20)) * 3) * random.uniform(
        0, 0.6
    )
    hollow = special.expit((0.9 - reach) * 18) * random.uniform(0.65, 1)
    if random.random() < 0.3:  # an air-fluid level
        hollow *= special.expit((centre[1] + random.uniform(0, 0.5) * radius - canvas.y) * 400)
    solid = np.maximum(wall * random.uniform(0.35, 0.75), around) * (1 + 0.15 * canvas.noise(50))
    canvas.whiten(solid * (1 - hollow) * lung)
    unsure = ("mass", "nodule", "consolidation", "infiltrate", "pneumonia", "scarring")
    canvas.mark((reach < 1.4).astype(np.float32), "cavity", "lung opacity", unsure=unsure)


def _miliary(canvas: Canvas) -> None:
    random, both = canvas.random, canvas.lungs.max(axis=0)
    where = both if random.random() < 0.7 else canvas.region(0.5)
    grain = np.clip(canvas.noise(random.uniform(100, 190)) - 0.1, 0, 1.6)
    canvas.whiten(where * (0.05 + grain * random.uniform(0.08, 0.19)))
    canvas.mark(
        where, "miliary pattern", "lung opacity", unsure=("nodule", "infiltrate", "reticular pattern")
    )


def _reticular(canvas: Canvas) -> None:
    random, where = canvas.random, canvas.region(0.75)
    # The zero crossings of smooth noise form a mesh.
    mesh = sum(np.exp(-((canvas.noise(random.uniform(35, 75)) / 0.35) ** 2)) for _ in range(2))
    canvas.whiten(where * (0.03 + mesh * (1 + 0.3 * canvas.noise(25)) * random.uniform(0.1, 0.19)))
    unsure = ("scarring", "infiltrate", "pulmonary edema", "ground-glass opacity")
    canvas.mark(where * 1.3, "reticular pattern", "lung opacity", unsure=unsure)


def _scars(canvas: Canvas) -> None:
    random, lung = canvas.random, canvas.lung()
    where = (
        special.expit(
            (1 - canvas.distance(canvas.point(lung * (1.2 - canvas.y)), random.uniform(0.05, 0.11), 0.3)) * 6
        )
        * lung
    )
    lines = canvas.strokes(
        where, int(random.integers(6, 22)), 0.08, random.uniform(0.003, 0.007), random.uniform(0.6, 2.5), 0.5
    )
    specks = np.clip(canvas.noise(70) - 0.6, 0, 1) * where * random.uniform(0, 0.8)
    canvas.whiten((canvas.blur(lines, 0.002) + specks + 0.35 * where) * lung * random.uniform(0.25, 0.5))
    unsure = ("infiltrate", "atelectasis", "nodule", "reticular pattern")
    canvas.mark(where * 1.5, "scarring", "lung opacity", unsure=unsure)


def _band(canvas: Canvas) -> None:
    """Plate-like atelectasis."""
    random, lung = canvas.random, canvas.lung()
    x, y = canvas.point(lung * canvas.y**2)
    along = (canvas.x - x) / random.uniform(0.05, 0.11)
    off = canvas.y - y - random.normal(0, 0.3) * (canvas.x - x) + 0.005 * canvas.noise(14)
    taper = np.clip(1 - along**2, 0, 1)
    band = np.exp(-((off / (random.uniform(0.004, 0.014) * (0.3 + taper))) ** 2)) * taper**0.5
    canvas.whiten(band * lung * random.uniform(0.35, 0.7) * (1 + 0.2 * canvas.noise(40)))
    canvas.mark(
        (np.abs(off) < 0.03) * (taper > 0.2) * lung, "atelectasis", "lung opacity", unsure=("scarring",)
    )


def _effusion(canvas: Canvas) -> None:
    random = canvas.random
    for lung in canvas.lungs[random.permutation(2)[: random.choice([1, 1, 2])]]:
        top, bottom = extent(lung.sum(axis=1))
        outward = np.abs(canvas.x - 0.5) / 0.42
        level = (
            bottom
            - (bottom - top) * random.triangular(0.05, 0.12, 0.55)
            - random.uniform(0.03, 0.11) * outward**4
        )
        fluid = special.expit((canvas.y - level + 0.004 * canvas.noise(10)) / random.uniform(0.005, 0.025))
        # Past the outline, so that no dark rim is left along the diaphragm.
        where = fluid * np.clip(canvas.blur(lung, 0.025) * 4, 0, 1)
        canvas.whiten(where * random.uniform(0.85, 1), detail=0.08)
        canvas.mark(
            fluid * np.clip(canvas.blur(lung, 0.02) * 2.5, 0, 1),
            "pleural effusion",
            unsure=("atelectasis", "lung opacity"),
        )


def _pneumothorax(canvas: Canvas) -> None:
    """The lung falls from the apex and the wall. Beyond its thin edge the vessels are gone."""
    random, lung = canvas.random, canvas.lung()
    (top, bottom), (left, right) = extent(lung.sum(axis=1)), extent(lung.sum(axis=0))
    root_x, root_y = (right if left + right < 1 else left), top + random.uniform(0.55, 1) * (bottom - top)
    up, out = 1 + random.triangular(0.08, 0.2, 0.7), 1 + random.triangular(0, 0.06, 0.5)
    source = np.stack([root_y + (canvas.y - root_y) * up, root_x + (canvas.x - root_x) * out])
    fallen = ndimage.map_coordinates(canvas.blur(lung, 0.012), source * canvas.size, order=1)
    outer = special.expit((np.abs(canvas.x - root_x) - 0.04) * 60) * special.expit((root_y - canvas.y) * 25)
    gap = special.expit((0.5 - fallen) * 25) * lung * outer
    # An opening wipes out thin bright lines, and leaves the broad ribs.
    width = max(2, round(0.016 * canvas.size))
    bare = canvas.blur(ndimage.grey_opening(canvas.values, (width, width)), 0.003)
    contrast = canvas.tissue - canvas.air
    canvas.values += gap * (bare - canvas.values - contrast * random.uniform(0.01, 0.08))
    edge = np.exp(-(((fallen - 0.5) / random.uniform(0.06, 0.12)) ** 2)) * lung * outer
    canvas.values += edge * contrast * random.uniform(0.04, 0.14) * (1 + 0.3 * canvas.noise(10))
    canvas.mark(canvas.blur(gap, 0.012) * 2, "pneumothorax", unsure=("emphysema",))


_PAINTERS: dict[Callable[[Canvas], None], float] = {
    _haze: 3,
    _consolidation: 2.5,
    _nodules: 4,
    _masses: 2,
    _cavity: 1.5,
    _miliary: 0.8,
    _reticular: 1,
    _scars: 1.2,
    _band: 1,
    _effusion: 1,
    _pneumothorax: 1.5,
}


def paint(random: Generator, square: Pixels, lungs: Floats) -> Canvas:
    """One or two kinds of lesion, on a clear film whose two lung outlines are given."""
    canvas = Canvas(random, square, lungs)
    painters, shares = list(_PAINTERS), np.array(list(_PAINTERS.values()))
    for index in random.choice(len(painters), random.choice([1, 1, 2]), False, shares / shares.sum()):
        painters[index](canvas)
    return canvas
