"""The families of the zero-shot literature, on frozen features.

A method takes a `Problem` and returns a function from features to a score for every class. Each keeps
its paper's idea and loss, at a size that fits a few thousand films.
"""

from functools import partial

from zsdx.evaluation.methods import attributes, compatibility, episodes, generative, graph, latent, visual
from zsdx.evaluation.methods.problem import Method

METHODS: dict[str, Method] = {
    "DAP": attributes.direct,
    "IAP": attributes.indirect,
    "ConSE": attributes.convex,
    "DeViSE": partial(compatibility.bilinear, compatibility.every_rival),
    "ALE": partial(compatibility.bilinear, compatibility.by_rank),
    "SJE": partial(compatibility.bilinear, compatibility.worst_rival),
    "ESZSL": compatibility.closed_form,
    "LATEM": partial(compatibility.bilinear, compatibility.every_rival, maps=3),
    "CMT": compatibility.into_words,
    "SSE": latent.mixtures,
    "SYNC": latent.phantoms,
    "DEM": visual.into_features,
    "SAE": visual.autoencoder,
    "GCNZ": graph.convolved,
    "Relation network": episodes.relation,
    "GFZSL": generative.gaussians,
    "CVAE": generative.conditional_autoencoder,
    "f-CLSWGAN": generative.adversarial,
    "CADA-VAE": generative.aligned_autoencoders,
}
