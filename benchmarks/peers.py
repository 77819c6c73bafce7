"""Times zsdx beside its peers in one run, from file to result. Needs `pip install '.[peers]'`.

The peers have random weights, which cost the same. Everything runs on the GPU if there is one.
"""

import argparse
import platform
import re
import tempfile
import time
from copy import deepcopy
from functools import partial
from importlib.resources import files
from itertools import chain, cycle, islice, product
from pathlib import Path

import numpy as np
import open_clip
import pydicom
import torch
import torchxrayvision as xrv
from PIL import Image
from pydicom import uid

import zsdx
from zsdx.batch import job
from zsdx.parallel import THREADS, chunks
from zsdx.progress import track
from zsdx.vision.precision import best_device

DEVICE, BATCH = best_device(), 16
KINDS = {"PNG": None, "DICOM": None, "JPEG 2000": uid.JPEG2000Lossless, "JPEG-LS": uid.JPEGLSLossless}
PRECISIONS = {torch.float32: "fp32", torch.bfloat16: "bf16"}
OURS = "zsdx, scores and heatmaps of {}"
# The multiple that is aimed at, of the fastest peer whose name matches.
AIMS = (
    ("TorchXRayVision with its own loader", 5, "^TorchXRayVision, own loader$"),
    ("The fastest tuned peer's scores alone", 2, r"tuned \("),
    ("The fastest peer that draws heatmaps", 10, "gradient heatmaps"),
)


def make_films(folder, kind):
    """One real film, at 1,024 px as a PNG, or from 2,000 to 3,000 px as DICOM."""
    source = files("data_store") / "data" / "RG1_UNCR.dcm"
    if kind == "PNG":
        Image.fromarray(zsdx.read_film(source).pixels).resize((1024, 1024)).save(folder / "film.png")
        return [folder / "film.png"]
    paths = []
    for side in (2500, 2000, 3000):
        film = pydicom.dcmread(source)
        grown = Image.fromarray(film.pixel_array.astype("f4") / 8).resize((side * 16 // 17, side))
        film.set_pixel_data(np.asarray(grown).clip(0, 4095).astype("u2"), "MONOCHROME1", 12)
        film.WindowCenter, film.WindowWidth = 1875, 3750
        if KINDS[kind]:
            film.compress(KINDS[kind])
        film.save_as(path := folder / f"{kind}-{side}.dcm")
        paths.append(path)
    return paths


def opened(path):
    if path.suffix == ".png":
        return Image.open(path)
    return Image.fromarray((pydicom.dcmread(path).pixel_array >> 4).astype("u1"))


def plain(channels, path):
    small = np.asarray(opened(path).resize((224, 224), Image.Resampling.BILINEAR), np.float32)
    return torch.from_numpy(small / 128 - 1).expand(channels, -1, -1)


def own_loader(path):
    picture = xrv.utils.load_image(str(path))
    return torch.from_numpy(xrv.datasets.XRayResizer(224)(xrv.datasets.XRayCenterCrop()(picture)))


def peer(net, load, precision=torch.float32, heatmaps=0):
    net = net.to(DEVICE, precision, memory_format=torch.channels_last).eval().requires_grad_(False)

    def run(paths):
        for some in chunks(paths, BATCH):
            pictures = torch.stack([load(path) for path in some]).to(DEVICE, precision)
            scores = net(pictures.requires_grad_(bool(heatmaps)))
            for index in range(heatmaps):
                torch.autograd.grad(scores[:, index].sum(), pictures, retain_graph=True)[0].cpu()
            scores.detach().cpu()

    return run


def fastest_precision(make, channels):
    def seconds(precision):
        run = peer(make(), lambda _: torch.randn(channels, 224, 224), precision)
        return [timed(run, range(BATCH)) for _ in range(2)][1]

    return min(PRECISIONS, key=seconds)


def peers():
    dense = partial(xrv.models.DenseNet, num_classes=18)
    quick = fastest_precision(dense, 1)
    yield "TorchXRayVision, own loader", peer(dense(), own_loader)
    yield f"TorchXRayVision, tuned ({PRECISIONS[quick]})", peer(dense(), partial(plain, 1), quick)
    yield "TorchXRayVision, own loader, 10 gradient heatmaps", peer(dense(), own_loader, heatmaps=10)
    yield "TorchXRayVision, tuned, 10 gradient heatmaps", peer(dense(), partial(plain, 1), quick, 10)
    for name in ("ViT-B-32", "ViT-B-16"):
        clip, _, prepare = open_clip.create_model_and_transforms(name)
        yield f"open_clip {name}, own loader", peer(clip.visual, lambda path, to=prepare: to(opened(path)))
        quick = fastest_precision(make := partial(deepcopy, clip.visual), 3)
        yield f"open_clip {name}, tuned ({PRECISIONS[quick]})", peer(make(), partial(plain, 3), quick)


def ours():
    model = zsdx.load()
    signs = ("Haze", "Consolidation", "Nodules", "Scarring", "A mass")
    places = ("in the left lung", "in both lungs", "at the bases", "in the right upper zone", "peripherally")
    others = ("No effusion", "There may be cavities", "Normal heart size", "No pneumothorax")
    texts = [f"{sign} {place}. {other}." for other, place, sign in product(others, places, signs)]

    def run(diseases, paths):
        for seen in chunks(model.see_files(paths), job.BATCH):
            for reading in model.read(seen, diseases):
                list(reading.heatmaps.values())

    for count in (1, 10, 100):
        diseases = [model.describe(text, text) for text in texts[:count]]
        yield OURS.format(count), partial(run, diseases)


def timed(run, paths):
    start = time.perf_counter()
    run(list(paths))
    return time.perf_counter() - start


def measure(run, paths, most, seconds):
    """Seconds for one film, and films a second over as many whole batches as the time allows."""
    one = min(timed(run, paths[:1]) for _ in range(3))
    batches = int(seconds / timed(run, islice(cycle(paths), BATCH)))  # this one also chooses the kernels
    count = min(most, BATCH * max(batches, 1))
    return one, count / timed(run, islice(cycle(paths), count))


def table(heading, rows):
    print("", *(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--films", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=20, help="Give a cell fewer films, to end by then.")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options, runs, columns = parser.parse_args(), dict(chain(ours(), peers())), []
    # A kind at a time, so that the figures that are set against each other are minutes apart at most.
    for kind in track(options.kinds, "Kinds of file"):
        with tempfile.TemporaryDirectory() as folder:
            paths = make_films(Path(folder), kind)
            columns.append(
                {n: measure(run, paths, options.films, options.seconds) for n, run in runs.items()}
            )

    def lead(column, peers):
        return column[OURS.format(10)][1] / max(column[n][1] for n in runs if re.search(peers, n))

    card = torch.cuda.get_device_name() if DEVICE.type == "cuda" else "no GPU"
    print(f"{platform.machine()}, {THREADS} threads, {card}. Each cell: one film, then films a second.")
    table(["", *options.kinds], ([n, *("{:.2f} s, {:.1f}".format(*c[n]) for c in columns)] for n in runs))
    table(
        ["Against", "Aim", *options.kinds],
        ([name, str(aim), *(f"{lead(c, peers):.1f}" for c in columns)] for name, aim, peers in AIMS),
    )


if __name__ == "__main__":
    main()
