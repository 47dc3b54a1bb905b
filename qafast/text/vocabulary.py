"""A word list, commonest first, with an int8 vector for each word."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qafast.errors import ModelError
from qafast.text.words import key

WORDS_FILE, VECTORS_FILE = "vocabulary.json", "vectors.npy"
BUNDLED_TABLE = Path(__file__).resolve().parents[1] / "models" / "qanet"


class Vocabulary:
    """Row 0 of `vectors` is zero and stands for every unknown word; `words[i]` has row i + 1."""

    def __init__(self, words: Sequence[str], vectors: NDArray[np.int8]) -> None:
        self.words = words
        self.vectors = vectors
        keys = np.fromiter(map(key, words), np.int64, len(words))
        self._order = keys.argsort()
        self._keys = keys[self._order]

    def rows(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._order[places] + 1, 0)

    def save(self, folder: Path) -> None:
        (folder / WORDS_FILE).write_text(json.dumps(list(self.words), separators=(",", ":")))
        np.save(folder / VECTORS_FILE, self.vectors)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        path = folder / WORDS_FILE
        try:
            words = json.loads(path.read_bytes())
            path = folder / VECTORS_FILE
            return cls(words, np.load(path, allow_pickle=False))
        except (OSError, EOFError, ValueError) as error:
            raise ModelError(f"{path}: damaged ({error})") from None
