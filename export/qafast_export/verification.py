"""Does the graph compute what the PyTorch model does?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qafast.engine.word_family import Network
from qafast.errors import ModelError
from qafast.text.batch import Batch, collate
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import Vocabulary
from qafast.text.windows import Lengths
from qafast.text.words import Words

TOLERANCE = 1e-4


class Probe:
    """Seeded random text, from the model's own words and some that it does not know."""

    def __init__(self, vocabulary: Vocabulary, lengths: Lengths) -> None:
        self._vocabulary = vocabulary
        self._rng = np.random.default_rng(0)
        text = " ".join([*vocabulary.words[:150], *vocabulary.words[-50:], "Qx-417. Zorbl. ?"])
        self._words = Tokenizer()(text).words
        window, question = lengths.window, lengths.question
        # The length of each window, and of each of its questions.
        self.cases: list[list[tuple[int, Sequence[int]]]] = [
            [(window, [question, 3]), (1, [1]), (max(2, window // 3), [min(9, question), 2])],
            [(1, [1])],
            [(2, [question])],
            [(window // 2, [1, 2, 3])],
        ]

    def batch(self, case: Sequence[tuple[int, Sequence[int]]]) -> Batch[NDArray[Any]]:
        windows = [self._text(length) for length, _ in case]
        questions = [self._text(length) for _, asked in case for length in asked]
        owners = [owner for owner, (_, asked) in enumerate(case) for _ in asked]
        return collate(self._vocabulary, windows, questions, owners)

    def _text(self, length: int) -> Words:
        return self._words[self._rng.integers(len(self._words), size=length)]


def compare(graph: Network, reference: Network, probe: Probe) -> float:
    """The largest difference in any probability. Raises where it is past the tolerance."""
    differences = []
    for case in probe.cases:
        batch = probe.batch(case)
        for ours, theirs in zip(graph(batch), reference(batch), strict=True):
            differences.append(
                np.abs(ours - theirs).max() if ours.shape == theirs.shape else np.inf
            )
    worst = float(np.max(differences))
    if not worst <= TOLERANCE:
        raise ModelError(f"the ONNX graph differs from PyTorch by {worst:.1e}; nothing was written")
    return worst
