"""What turns pictures into vectors: a pretrained network, from the model hub or a folder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sparseband.errors import InputError
from sparseband.features import torch_networks

if TYPE_CHECKING:
    from PIL.Image import Image

DEFAULT_NETWORK = "facebook/dinov2-small"
PIXELS = "pixels"  # in place of a network
_PREPROCESSOR = "preprocessor_config.json"
_MOST_ELONGATED = 8  # networks enlarge the short side, which would make a thin strip huge
_PIXELS_ACROSS = 8


class PictureModel(ABC):
    source: str  # what opens this very model again
    digest: str

    @abstractmethod
    def embed(self, pictures: Sequence["Image"]) -> NDArray[np.float32]:
        """A vector for each, which does not depend on the others."""

    @cached_property
    def width(self) -> int:
        from PIL import Image

        try:
            return int(self.embed([Image.new("RGB", (8, 8))]).shape[1])
        except (InputError, MemoryError):
            raise
        except Exception as error:  # PyTorch's and Transformers' errors share no narrower base
            raise InputError(f"{self.source} is not a usable picture network: {error}") from error


class Pixels(PictureModel):
    """The colours of a coarse grid. That tells charts from photos, but hardly cats from dogs."""

    source = digest = PIXELS

    def embed(self, pictures: Sequence["Image"]) -> NDArray[np.float32]:
        grids = [np.asarray(picture.resize((_PIXELS_ACROSS,) * 2)).ravel() for picture in pictures]
        return np.array(grids, np.float32) / np.float32(255)


class PretrainedModel(PictureModel):
    """The network is loaded at first use, so that its digest can be checked before it runs."""

    def __init__(self, folder: Path, source: str) -> None:
        self.source, self._folder = source, folder
        files = [folder / _PREPROCESSOR, *torch_networks.weight_files(folder)]
        self.digest = torch_networks.digest_of(files)

    def embed(self, pictures: Sequence["Image"]) -> NDArray[np.float32]:
        """Its pooled output, at unit length."""
        network, prepare = self._loaded
        pixels = prepare(list(map(_not_too_thin, pictures)), return_tensors="np")["pixel_values"]
        vectors = network.picture_vectors(pixels)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))

    @cached_property
    def _loaded(self) -> tuple[torch_networks.Network, Any]:
        network = torch_networks.Network(self._folder)
        # Torchvision resizes otherwise, and features must not depend on whether it is installed.
        return network, import_module("transformers").AutoImageProcessor.from_pretrained(
            self._folder, backend="pil", trust_remote_code=False
        )


@lru_cache(maxsize=2)
def open_picture_model(source: str) -> PictureModel:
    """`source` is a folder, or `owner/name` on the model hub with an optional `@revision`."""
    if source == PIXELS:
        return Pixels()
    torch_networks.require_torch(
        "Pictures need",
        "Without it, a new pool can take the option `pixels`, for a far weaker model. ",
    )
    folder = Path(source).expanduser()
    try:
        if folder.is_dir() or folder.is_absolute():
            return PretrainedModel(folder, str(folder.resolve()))
        return PretrainedModel(*torch_networks.download(source, _PREPROCESSOR))
    except (OSError, ValueError) as error:
        raise InputError(
            f"The picture network {source} cannot be opened. It must be on the model hub, or be a"
            f" folder with config.json, {_PREPROCESSOR} and model.safetensors."
            f" {str(error).strip().splitlines()[0]}"
        ) from error


def _not_too_thin(picture: "Image") -> "Image":
    most = _MOST_ELONGATED * min(picture.size)
    return picture.resize((min(picture.width, most), min(picture.height, most)))
