import os

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from tests.support.browser import free_port
from zsdx.training import loop
from zsdx.training.optimiser import new_optimiser
from zsdx.training.run import Run, joined, rank

CPU = torch.device("cpu")


def toy_net():
    torch.manual_seed(0)
    frozen = nn.Linear(3, 5000).requires_grad_(False)
    return nn.Sequential(
        frozen, nn.AdaptiveAvgPool1d(4), nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(0.1), nn.Linear(8, 1)
    )


def fit_toy(folder, stop_at=1.0):
    """The trained network, and the shares of training at which batches were drawn."""
    net, shares = toy_net(), []

    def draw(random, done):
        if done >= stop_at:
            raise KeyboardInterrupt
        shares.append(done)
        return torch.from_numpy(random.standard_normal((8, 3), np.float32))

    def loss(x):
        return (net(x)[:, 0] - x.sum(1)).square().mean()

    folder.mkdir(exist_ok=True)
    loop.fit(Run(folder, 7, CPU), "toy", net, draw, loss, 30, lambda _: 0.01, lambda n, _: n == "2.weight")
    return net, shares


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        fit_toy(tmp_path / "broken", stop_at=0.6)
    (resumed, shares), (whole, _) = fit_toy(tmp_path / "broken"), fit_toy(tmp_path / "whole")
    assert shares == [step / 30 for step in range(18, 30)]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    finished, shares = fit_toy(tmp_path / "whole")
    assert shares == []
    torch.testing.assert_close(finished.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_frozen_weights_are_neither_changed_nor_saved(tmp_path):
    net, _ = fit_toy(tmp_path)
    assert torch.equal(net[0].weight, toy_net()[0].weight)
    assert (tmp_path / "toy.pt").stat().st_size < net[0].weight.nbytes / 3


def test_the_network_is_left_with_the_running_average(tmp_path):
    net, path = nn.Linear(1, 1), []

    def loss(_):
        path.append(net.bias.item())
        return net.bias.sum()

    loop.fit(Run(tmp_path, 0, CPU), "toy", net, lambda *_: None, loss, 60, lambda _: 0.1)
    average = 0
    for steps_done, bias in enumerate(path[1:], 1):
        average += (bias - average) * min(1, 12 / steps_done)
    assert path[-1] < net.bias.item() < average


def test_muon_steps_equally_far_in_every_direction_at_twice_the_size_of_adamw():
    torch.manual_seed(0)
    layer = nn.Conv2d(100, 8, 1)
    before = layer.weight.detach().clone()
    strengths = torch.linspace(0.2, 1, 8)[:, None]
    layer.weight.grad = (strengths * torch.randn(8, 100)).view_as(before)
    layer.bias.grad, bias = torch.ones(8), layer.bias.detach().clone()
    new_optimiser(layer, lambda _: 0.01, lambda name, _: name == "weight").step()
    step = (layer.weight - before).flatten(1)
    assert torch.linalg.svdvals(step).tolist() == pytest.approx([0.4 * 0.01 * 100**0.5] * 8, rel=0.35)
    assert (bias - layer.bias).tolist() == pytest.approx([0.01] * 8, rel=1e-3)


def test_a_processor_without_bfloat16_never_emulates_it(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "has_bfloat16", lambda device: False)
    types = set()

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, func, _, args=(), kwargs=None):
            types.update(argument.dtype for argument in args if isinstance(argument, torch.Tensor))
            return func(*args, **kwargs or {})

    with Watching():
        fit_toy(tmp_path)
    assert types & {torch.float32, torch.bfloat16} == {torch.float32}


def _fit_in_one_of_two(number, folder, gradients):
    os.environ["RANK"] = str(number)
    net = nn.ModuleDict({"used": nn.Linear(1, 1), "unused": nn.Linear(1, 1)})

    def loss(x):
        # From the second step on, this is the gradient that the step before took.
        if net.used.weight.grad is not None:
            gradients[number] = net.used.weight.grad.item()
        return 0.1 * (net.used(x) + net.used(x)).sum()

    with joined() as device:
        x = torch.tensor([1.0 + 2 * rank()])
        loop.fit(Run(folder, 0, device), "toy", net, lambda *_: x, loss, 3, lambda _: 0.1)
    assert not torch.distributed.is_initialized()


def test_two_processes_take_the_mean_step(tmp_path, monkeypatch):
    launch = {"TORCHELASTIC_RUN_ID": "test", "WORLD_SIZE": 2, "MASTER_ADDR": "127.0.0.1"}
    for name, value in (launch | {"MASTER_PORT": free_port(), "CUDA_VISIBLE_DEVICES": ""}).items():
        monkeypatch.setenv(name, str(value))
    gradients = torch.zeros(2).share_memory_()
    torch.multiprocessing.spawn(_fit_in_one_of_two, (tmp_path, gradients), 2)
    assert gradients.tolist() == pytest.approx([0.4, 0.4], rel=0.01)
