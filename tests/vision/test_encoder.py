from dataclasses import replace

import pytest
import torch

import zsdx
from zsdx.vision.precision import for_inference


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs torch with oneDNN")
def test_torchs_private_convolutions_are_used_and_give_the_plain_scores(chest, library, monkeypatch):
    """This is what to run before raising the bound on torch's version."""
    model = zsdx.load(device="cpu")
    with torch.profiler.profile() as profile, torch.no_grad():
        for_inference(model.image.survey, low=False)(torch.zeros(1, 1, 128, 128))
    called = {event.key for event in profile.key_averages()}
    assert ("mkldnn::_convolution_pointwise" in called, "aten::conv2d" in called) == (True, False)
    seen = model.see(chest)
    for module in ("encoder", "sign_model"):
        monkeypatch.setattr(f"zsdx.vision.{module}.for_inference", lambda net, low: net)
    plain = replace(model.image, sign_model=replace(model.image.sign_model))
    [plainly_seen] = plain.see([chest])
    quick, slow = model.read([seen, plainly_seen], library)
    assert quick.scores == pytest.approx(slow.scores, abs=0.01)
    # An example that was saved on one processor is still known on another.
    assert model.scorer.example(seen, having=True).is_of(plainly_seen.features)


def test_a_film_is_seen_the_same_among_any_number_of_others(model, chest):
    films = [replace(chest, pixels=chest.pixels[n * 9 :, n * 5 :].copy()) for n in range(19)]
    for film, seen in zip(films, model.image.see(films), strict=True):
        assert torch.allclose(seen.patches, model.see(film).patches, atol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_processors_scores(chest, library, reading):
    [again] = zsdx.load(device="cpu").read([chest], library)
    assert again.scores == pytest.approx(reading.scores, abs=0.01)
