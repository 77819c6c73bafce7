"""The text reader's files. It knows signs by name, so one reader serves any image model."""

import os
from pathlib import Path

import torch
from torch import Tensor

from zsdx.errors import ModelError
from zsdx.language.base import find_base
from zsdx.language.encoder import TextEncoder
from zsdx.language.network import TextNet
from zsdx.model.folder import digest, pack, read_part, unpack
from zsdx.signs import Vocabulary


def load_reader(
    folder: Path,
    base_name: str,
    base_folder: str | os.PathLike[str] | None,
    vocabulary: Vocabulary,
    anchors: Tensor,
    device: torch.device,
) -> tuple[TextEncoder, str]:
    """The reader, and a digest of everything that decides what it makes of a text."""
    words, lexicon = read_part(folder, "words"), (folder / "lexicon.txt").read_text("utf-8")
    base, tuned = find_base(base_name, base_folder), unpack(words)
    wrong = ModelError(f"{base} does not hold the text encoder that this model was tuned on, {base_name}.")
    try:
        net = TextNet(base)
    except Exception as error:  # the tokenizer raises plain Exception
        raise wrong from error
    if net.fingerprint.shape != tuned["fingerprint"].shape or not torch.allclose(
        net.fingerprint, tuned["fingerprint"], atol=1e-3
    ):
        raise wrong
    net.load_state_dict(net.state_dict() | {key: tuned[key] for key in net.tuned()})
    net.to(device).eval().requires_grad_(False)
    stock = [(base / name).read_bytes() for name in ("config.json", "tokenizer.json", "model.safetensors")]
    return TextEncoder(net, lexicon.split(), vocabulary, anchors), digest([words, lexicon.encode(), *stock])


def reader_files(text: TextEncoder) -> dict[str, bytes]:
    """What a model folder keeps of its reader, by path within the folder."""
    lexicon = "".join(f"{word}\n" for word in text.lexicon)
    return {"words.safetensors": pack(text.net.tuned()), "lexicon.txt": lexicon.encode()}
