"""What the private oneDNN calls of `zsdx.vision.precision` earn over the plain networks, on one core."""

import statistics
import time

import torch

import zsdx
from zsdx.parallel import one_core
from zsdx.vision.networks import SURVEY_SIZE
from zsdx.vision.precision import for_inference

FILMS, ROUNDS = 8, 9


def milliseconds_a_film(net: torch.nn.Module, side: int) -> float:
    """In processor time, which other programs hardly change."""
    pictures, times = torch.randn(FILMS, 1, side, side), []
    for _ in range(ROUNDS):
        start = time.process_time()
        net(pictures)
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times) / FILMS


def main() -> None:
    image = zsdx.load(device="cpu").image
    print("| Network | Plain | oneDNN |\n|---|---|---|")
    for name, net, side, low in (
        ("Survey", image.survey, SURVEY_SIZE, False),
        ("Patches", image.sign_model.nets[0], image.sign_model.size, True),
    ):
        with torch.no_grad(), one_core():
            plain, packed = (milliseconds_a_film(each, side) for each in (net, for_inference(net, low)))
        print(f"| {name} | {plain:.1f} ms | {packed:.1f} ms |")


if __name__ == "__main__":
    main()
