"""A sentence-embedding network and its tokenizer, from the model hub or a folder."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sparseband.errors import InputError

MOST_TOKENS = 256
_MOST_CHARACTERS = 20 * MOST_TOKENS  # spares the tokenizer the rest of a very long text
_TOKENS_PER_RUN = 2048
_TOKENIZER, _NETWORK = "tokenizer.json", "onnx/model.onnx"


class SentenceModel:
    def __init__(self, tokenizer: Path, network: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        with network.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._session = onnxruntime.InferenceSession(network, providers=["CPUExecutionProvider"])
        self.width = self._run([self._tokenizer.encode("a").ids]).shape[1]

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors; zero for a blank text."""
        encodings = self._tokenizer.encode_batch([text[:_MOST_CHARACTERS] for text in texts])
        # Texts of one length need no padding, which costs time and lets neighbours shift a result.
        by_length = defaultdict(list)
        for row, text in enumerate(texts):
            if text.strip():
                by_length[len(encodings[row].ids)].append(row)
        vectors = np.zeros((len(texts), self.width), dtype=np.float32)
        for length, rows in by_length.items():
            step = _TOKENS_PER_RUN // length
            for start in range(0, len(rows), step):
                some = rows[start : start + step]
                vectors[some] = self._run([encodings[row].ids for row in some])
        return vectors

    def _run(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        ids = np.array(tokens, dtype=np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        means = self._session.run(None, inputs)[0].mean(axis=1)
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True), dtype=np.float32)


@lru_cache(maxsize=2)
def open_sentence_model(name: str) -> SentenceModel:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise InputError("Embeddings need an extra: install sparseband[embeddings].") from error
    if Path(name).is_dir():
        return SentenceModel(Path(name, _TOKENIZER), Path(name, _NETWORK))
    return SentenceModel(*(Path(hf_hub_download(name, file)) for file in (_TOKENIZER, _NETWORK)))
