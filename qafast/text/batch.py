"""The arrays that a word-level model reads."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from qafast.text import words
from qafast.text.vocabulary import Vocabulary
from qafast.text.words import Words

Array = TypeVar("Array")


class Batch(NamedTuple, Generic[Array]):
    """Each distinct word and each window stands once. A row is one question on one window."""

    vectors: Array  # (words, dimensions), int8
    ranks: Array  # (words,): the row in the vocabulary, 0 for an unknown word
    spellings: Array  # (words, bytes)
    stems: Array  # (words,)
    windows: Array  # (windows, length): indexes of words, where 0 is padding
    shapes: Array  # (windows, length)
    questions: Array  # (rows, question length): indexes of words, where 0 is padding
    owners: Array  # (rows,): the window of each row


def collate(
    vocabulary: Vocabulary,
    windows: Sequence[Words],
    questions: Sequence[Words],
    owners: Sequence[int],
) -> Batch[NDArray[Any]]:
    tokens = np.concatenate([*windows, *questions])
    _, first, indexes = np.unique(tokens[:, words.KEY], return_index=True, return_inverse=True)
    distinct = np.zeros((len(first) + 1, 4), np.int64)
    distinct[1:] = tokens[first]
    indexes += 1
    ranks = vocabulary.rows(distinct[:, words.KEY])
    in_window, in_question = _mask(windows), _mask(questions)
    split = np.count_nonzero(in_window)
    return Batch(
        vectors=vocabulary.vectors.take(ranks, axis=0),
        ranks=ranks,
        spellings=words.as_bytes(distinct)[:, words.SPELLING].astype(np.int64),
        stems=distinct[:, words.STEM].copy(),
        windows=_pad(indexes[:split], in_window),
        shapes=_pad(words.as_bytes(tokens)[:split, words.SHAPE], in_window),
        questions=_pad(indexes[split:], in_question),
        owners=np.array(owners, np.int64),
    )


def _mask(texts: Sequence[Words]) -> NDArray[np.bool_]:
    lengths = list(map(len, texts))
    return np.arange(max(lengths)) < np.array(lengths)[:, None]


def _pad(values: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[np.int64]:
    padded = np.zeros(mask.shape, np.int64)
    padded[mask] = values
    return padded
