"""Methods that imagine the films of an unseen class."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zsdx.evaluation.methods.problem import (
    BATCH,
    STEPS,
    Problem,
    Scores,
    classifier,
    descend,
    mlp,
    optimiser,
    ridge,
    step,
)

_NOISE, _CRITIC_STEPS = 16, 3


def gaussians(problem: Problem) -> Scores:
    """GFZSL (Verma and Rai 2017): a class's mean and variance are linear in its attributes."""
    members, seen = problem.members, problem.words[: problem.seen]
    spread = members.T @ (problem.features - problem.means[problem.labels]).square() / members.sum(0)[:, None]
    usual = spread.log().mean(0)
    mean = problem.words @ ridge(seen, problem.means, 0.1)
    variance = usual + problem.words @ ridge(seen, spread.log() - usual, 3.0)
    return lambda features: -((features[:, None] - mean).square() / variance.exp() + variance).sum(2) / 2


def _classify(problem: Problem, imagine: Callable[[Tensor], Tensor], encode: Scores = lambda x: x) -> Scores:
    """One classifier for all, from the seen classes' real films and the others' imagined ones."""
    classes = len(problem.words)

    @torch.no_grad()
    def batch() -> tuple[Tensor, Tensor]:
        features, labels = problem.batch()
        new = torch.randint(problem.seen, classes, (BATCH * (classes - problem.seen) // problem.seen,))
        return torch.cat([encode(features), imagine(problem.words[new])]), torch.cat([labels, new])

    net = classifier(batch, classes)
    return lambda features: net(encode(features))


def _noisy(words: Tensor) -> Tensor:
    return torch.cat([torch.randn(len(words), _NOISE), words], 1)


def _drawn(encoded: Tensor) -> tuple[Tensor, Tensor]:
    """A draw from the Gaussian that an encoder gave, and its divergence from the standard one."""
    mean, variance = encoded.chunk(2, 1)
    divergence = (mean.square() + variance.exp() - variance - 1).sum(1).mean() / 2
    return mean + torch.randn_like(mean) * (variance / 2).exp(), divergence


def conditional_autoencoder(problem: Problem) -> Scores:
    """CVAE (Mishra et al. 2018)."""
    width, signs = problem.features.shape[1], problem.words.shape[1]
    encoder, decoder = mlp(width + signs, 2 * _NOISE), mlp(_NOISE + signs, width)

    def loss() -> Tensor:
        features, labels = problem.batch()
        code, divergence = _drawn(encoder(torch.cat([features, words := problem.words[labels]], 1)))
        return (decoder(torch.cat([code, words], 1)) - features).square().sum(1).mean() / 2 + divergence

    descend([encoder, decoder], loss, 5e-3)
    return _classify(problem, lambda words: decoder(_noisy(words)))


def adversarial(problem: Problem) -> Scores:
    """f-CLSWGAN (Xian et al. 2018): a Wasserstein GAN whose films a seen-class classifier must know."""
    width, signs = problem.features.shape[1], problem.words.shape[1]
    maker, critic, known = (
        mlp(_NOISE + signs, width),
        mlp(width + signs, 1),
        classifier(problem.batch, problem.seen),
    )
    making, judging = optimiser([maker]), optimiser([critic])
    for _ in range(STEPS):
        for _ in range(_CRITIC_STEPS):
            real, labels = problem.batch()
            fake = maker(_noisy(words := problem.words[labels])).detach()
            between = torch.lerp(real, fake, torch.rand(BATCH, 1)).requires_grad_()
            of_real, of_fake, of_between = (critic(torch.cat([x, words], 1)) for x in (real, fake, between))
            [slope] = torch.autograd.grad(of_between.sum(), between, create_graph=True)
            step(judging, (of_fake - of_real).mean() + 10 * (slope.norm(dim=1) - 1).square().mean())
        fake = maker(_noisy(words))
        step(making, F.cross_entropy(known(fake), labels) * 0.3 - critic(torch.cat([fake, words], 1)).mean())
    return _classify(problem, lambda words: maker(_noisy(words)))


def aligned_autoencoders(problem: Problem) -> Scores:
    """CADA-VAE (Schönfeld et al. 2019): films and attributes share one code, which each decodes from."""
    widths, code = (problem.features.shape[1], problem.words.shape[1]), 2 * _NOISE
    encoders, decoders = [mlp(w, 2 * code) for w in widths], [mlp(code, w) for w in widths]

    def loss() -> Tensor:
        features, labels = problem.batch()
        given = features, problem.words[labels]
        encoded = [encoder(x) for encoder, x in zip(encoders, given, strict=True)]
        total = 0.1 * (encoded[0] - encoded[1]).norm(dim=1).mean()
        for drawn, divergence in map(_drawn, encoded):
            # The few attributes weigh as much as the many features.
            errors = (
                F.l1_loss(decoder(drawn), x) / x.abs().mean()
                for decoder, x in zip(decoders, given, strict=True)
            )
            total = total + 0.05 * divergence + 20 * sum(errors)
        return total

    descend([nn.ModuleList(encoders + decoders)], loss, 3e-3)
    return _classify(problem, lambda words: _drawn(encoders[1](words))[0], lambda x: encoders[0](x)[:, :code])
