"""Pretrained networks that Transformers runs on PyTorch. Both are imported only when one is."""

import hashlib
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseband.errors import InputError

INSTALL = (
    "pip install torch --index-url https://download.pytorch.org/whl/cpu"
    ' && pip install "sparseband[torch]"'
)
_CONFIG, _WEIGHTS = "config.json", "model.safetensors"


class Network:
    """It loads no pickles, and runs no code that comes with a model."""

    def __init__(self, folder: Path) -> None:
        self._torch, transformers = import_module("torch"), import_module("transformers")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        network, loaded = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=self._torch.float32,
            output_loading_info=True,
        )
        # Weights that a file lacks are filled in at random. Classifiers often lack a pooler.
        if untrained := [name for name in loaded["missing_keys"] if "pooler" not in name]:
            raise InputError(f"The network in {folder} has no weights for {min(untrained)}.")
        self._has_pooler = not loaded["missing_keys"]
        self._device = self._torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._network = network.eval().to(self._device)

    def token_vectors(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        """Texts × tokens × width."""
        output = self._run(self._network, input_ids=ids, attention_mask=np.ones_like(ids))
        return np.asarray(output.last_hidden_state.cpu())

    def picture_vectors(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        """Pictures × width. Of a network for both words and pictures, only one half is run."""
        output = self._run(
            getattr(self._network, "vision_model", self._network), pixel_values=pixels
        )
        pooled = output.get("pooler_output") if self._has_pooler else None
        pooled = output.last_hidden_state[:, 0] if pooled is None else pooled
        return np.asarray(pooled.flatten(1).cpu())

    def _run(self, network: Any, **inputs: NDArray[Any]) -> Any:
        tensors = {
            name: self._torch.as_tensor(x, device=self._device) for name, x in inputs.items()
        }
        with self._torch.inference_mode():
            return network(**tensors)


def require_torch(subject: str, otherwise: str = "") -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(f"{subject} PyTorch. {otherwise}To install its CPU build: {INSTALL}")


def download(source: str, *others: str) -> tuple[Path, str]:
    """The folder of `owner/name[@revision]` on the model hub, and a name pinned to its commit."""
    from huggingface_hub import hf_hub_download

    name, _, revision = source.partition("@")
    snapshot = Path(hf_hub_download(name, _CONFIG, revision=revision or None)).parent
    for file in (*others, _WEIGHTS):
        hf_hub_download(name, file, revision=snapshot.name)
    return snapshot, f"{name}@{snapshot.name}"


def weight_files(folder: Path) -> list[Path]:
    """Those that say what the network computes."""
    return [folder / _CONFIG, *(sorted(folder.glob("*.safetensors")) or [folder / _WEIGHTS])]


def digest_of(files: Iterable[Path]) -> str:
    """Stored with each encoder, so the rule cannot change."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
