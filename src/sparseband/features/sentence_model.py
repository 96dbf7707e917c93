"""A sentence-embedding network and its tokenizer, from the model hub or a folder."""

import mmap
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseband.errors import InputError
from sparseband.features import torch_networks
from sparseband.features.model_recipe import MOST_TOKENS, Pooling, Recipe

# Part of the stored format. It spares the tokenizer the rest of a very long text.
_MOST_CHARACTERS = 20 * MOST_TOKENS
_POOL: dict[Pooling, Callable[[Any], Any]] = {  # of texts × tokens × width
    "mean": lambda tokens: tokens.mean(axis=1),
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "last": lambda tokens: tokens[:, -1],
}
_PLAIN = Recipe()

_TOKENS_PER_RUN = 1024
_TEXTS_PER_PASS = 4096
_TOKENIZER, _NETWORK = "tokenizer.json", "onnx/model.onnx"
# How ONNX writes the name of a file beside the network that holds a tensor: a key, and a length.
_WEIGHTS_ENTRY = re.compile(rb"\n\x08location\x12([\x01-\x7f])")
_EXTRA = ("huggingface_hub", "onnxruntime", "tokenizers")


class SentenceModel:
    """The network is loaded at first use, so that its digest can be checked before it runs.

    ONNX Runtime runs it if it has an ONNX file, and PyTorch otherwise.
    """

    def __init__(self, folder: Path, source: str, has_onnx: bool) -> None:
        self.source = source  # what opens these very files again
        self._folder = folder
        self._tokenizers: dict[int, Any] = {}
        self._has_onnx = has_onnx
        network = [folder / _NETWORK] if has_onnx else torch_networks.weight_files(folder)
        self.digest = torch_networks.digest_of([folder / _TOKENIZER, *network])

    @cached_property
    def width(self) -> int:
        try:
            return int(self._run([self._tokenizer(MOST_TOKENS).encode("a").ids], "mean").shape[1])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{self.source} is not a usable embedding model: {error}") from error

    def read(self, name: str) -> str | None:
        """A text file that comes with the model, if there is one."""
        path = self._folder / name
        if not path.is_file() and not Path(self.source).is_absolute():
            _download_if_there(self.source, name)
        return path.read_text("utf-8") if path.is_file() else None

    def embed(self, texts: Sequence[str], recipe: Recipe = _PLAIN) -> NDArray[np.float32]:
        """Each text's token vectors, pooled and at unit length; zero for a blank text."""
        vectors = np.zeros((len(texts), self.width), dtype=np.float32)
        for start in range(0, len(texts), _TEXTS_PER_PASS):
            some = slice(start, start + _TEXTS_PER_PASS)
            self._fill(vectors[some], [text[:_MOST_CHARACTERS] for text in texts[some]], recipe)
        return vectors

    def _fill(self, vectors: NDArray[np.float32], texts: list[str], recipe: Recipe) -> None:
        prefixed = [recipe.prefix + text for text in texts]
        tokens = [each.ids for each in self._tokenizer(recipe.most_tokens).encode_batch(prefixed)]
        # Texts of one length need no padding, which costs time and lets neighbours shift a result.
        by_length = defaultdict(list)
        for row, text in enumerate(texts):
            if text.strip() and tokens[row]:
                by_length[len(tokens[row])].append(row)
        for length, rows in by_length.items():
            step = _TOKENS_PER_RUN // length
            for start in range(0, len(rows), step):
                some = rows[start : start + step]
                vectors[some] = self._run([tokens[row] for row in some], recipe.pooling)

    def _run(self, tokens: list[list[int]], pooling: Pooling) -> NDArray[np.float32]:
        ids = np.array(tokens, dtype=np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        if self._has_onnx:
            inputs = {wanted.name: offered[wanted.name] for wanted in self._session.get_inputs()}
            pooled = _POOL[pooling](self._session.run(None, inputs)[0])
        else:
            pooled = _POOL[pooling](self._torch_network.token_vectors(ids))
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), dtype=np.float32)

    def _tokenizer(self, most_tokens: int) -> Any:
        if most_tokens not in self._tokenizers:
            self._tokenizers[most_tokens] = _load_tokenizer(self._folder / _TOKENIZER, most_tokens)
        return self._tokenizers[most_tokens]

    @cached_property
    def _torch_network(self) -> torch_networks.Network:
        return torch_networks.Network(self._folder)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Idle threads that spin would take the cores that serve people who are labeling.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4  # its errors reach the user as ours
        network = self._folder / _NETWORK
        return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])


def _load_tokenizer(file: Path, most_tokens: int) -> Any:
    tokenizers = import_module("tokenizers")
    tokenizer = tokenizers.Tokenizer.from_file(str(file))
    if hasattr(tokenizer, "compile"):
        tokenizer.padding, tokenizer.truncation = (
            None,
            tokenizers.Truncation(max_length=most_tokens),
        )
        return tokenizer.compile()
    tokenizer.no_padding()  # before version 1, which Transformers still needs
    tokenizer.enable_truncation(most_tokens)
    return tokenizer


@lru_cache(maxsize=4)
def open_sentence_model(source: str) -> SentenceModel:
    """`source` is a folder, or `owner/name` on the model hub with an optional `@revision`."""
    if not all(map(find_spec, _EXTRA)):
        raise InputError('Embeddings need an extra: pip install "sparseband[embeddings]".')
    folder = Path(source).expanduser()
    try:
        if folder.is_dir() or folder.is_absolute():
            has_onnx = (folder / _NETWORK).exists() or not any(folder.glob("*.safetensors"))
            if not has_onnx:
                torch_networks.require_torch(f"{source} has no ONNX file, so it needs")
            return SentenceModel(folder, str(folder.resolve()), has_onnx)
        return _download(source)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"The embedding model {source} cannot be opened. It must be on the model hub, or be a "
            f"folder with {_TOKENIZER} and {_NETWORK} or safetensors. "
            f"{str(error).strip().splitlines()[0]}"
        ) from error


def _download(source: str) -> SentenceModel:
    from huggingface_hub import hf_hub_download

    name, _, revision = source.partition("@")
    snapshot = Path(hf_hub_download(name, _TOKENIZER, revision=revision or None)).parent
    # A snapshot is named for its commit. Pinned to it, later loads need no network.
    pinned, network = f"{name}@{snapshot.name}", snapshot / _NETWORK
    if not network.exists():
        _download_if_there(pinned, _NETWORK)
    if not network.exists():
        torch_networks.require_torch(f"{name} has no ONNX file, so it needs")
        torch_networks.download(pinned)
        return SentenceModel(snapshot, pinned, has_onnx=False)
    for weights in _weight_files(network):
        hf_hub_download(name, f"{network.parent.name}/{weights}", revision=snapshot.name)
    return SentenceModel(snapshot, pinned, has_onnx=True)


def _download_if_there(source: str, name: str) -> None:
    """A file is absent only if the hub says so, now or in the cache."""
    from huggingface_hub import _CACHED_NO_EXIST, hf_hub_download, try_to_load_from_cache

    repository, _, commit = source.partition("@")
    if try_to_load_from_cache(repository, name, revision=commit) is _CACHED_NO_EXIST:
        return
    try:
        hf_hub_download(repository, name, revision=commit)
    except Exception as error:  # the hub's HTTP library has errors of its own
        if _says_absent(error) or _says_absent(error.__cause__):
            return
        raise InputError(
            f"The model hub did not give {name} of {source}, which may say how to use the model. "
            f"Try again, or name a folder that has the model's files. {error}"
        ) from error


def _says_absent(error: BaseException | None) -> bool:
    """A 404 for the file, not for the whole model. Mirrors of the hub send no error code."""
    response = getattr(error, "response", None)
    if response is None or response.status_code != 404:
        return False
    return response.headers.get("X-Error-Code") in (None, "EntryNotFound")


def _weight_files(network: Path) -> list[str]:
    """The files in which the network keeps its weights, such as `model.onnx_data`."""
    with network.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        names = {data[at.end() : at.end() + at[1][0]] for at in _WEIGHTS_ENTRY.finditer(data)}
    return sorted(name.decode() for name in names if re.fullmatch(rb"\w[\w.-]*", name))
