"""Models that read subwords. Past the seam their tokens are words, so no answer splits one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from qafast.engine.family import Chunk, Task, Window, WindowScores
from qafast.engine.transformer import Logits, Reach, Transformer
from qafast.text.windows import Lengths


@dataclass(frozen=True)
class SubwordFamily:
    transformer: Transformer
    lengths: Lengths

    def plan(self, chunk: Chunk) -> list[Task]:
        reach = Reach(self.lengths.window, self.lengths.overlap, self.lengths.question)
        return [partial(self._score, task) for task in self.transformer.plan(chunk, reach)]

    def _score(self, task: Callable[[], Sequence[Logits]]) -> WindowScores:
        found, windows = task(), []
        pointers = np.zeros((len(found), 2, max(len(f.row.window) for f in found)), np.float32)
        for number, logits in enumerate(found):
            offsets, words = _by_word(logits)
            # A span that touches a cut may be half an answer. The next window holds it whole.
            words[0, 0] *= not logits.row.cut_before
            words[1, -1] *= not logits.row.cut_after
            pointers[number, :, : len(offsets)] = words
            windows.append(Window(logits.row.job, logits.row.document, offsets))
        longest = max(len(window.offsets) for window in windows)
        no_answer = np.array(list(map(self._no_answer, found)), np.float32)
        return WindowScores(windows, pointers[..., :longest], no_answer)

    def _no_answer(self, logits: Logits) -> float:
        """The null's share against the best span's. At 0.5 it is the usual rule for SQuAD 2.0."""
        (starts, ends), width = logits.tokens, self.lengths.answer
        reachable = sliding_window_view(np.pad(ends, (0, width - 1), "edge"), width).max(1)
        margin = logits.null.sum() - (starts + reachable).max()
        return float(1 + np.tanh(margin / 2)) / 2


def _by_word(logits: Logits) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each word's offsets, and the sums of its tokens' probabilities."""
    window = logits.row.window
    weights = np.exp(logits.tokens - logits.tokens.max(1, keepdims=True))
    heads = np.flatnonzero(np.concatenate([[True], ~window.joined[1:]]))
    words = np.add.reduceat(weights, heads, axis=1) / weights.sum(1, keepdims=True)
    starts, ends = window.offsets[heads, 0], np.maximum.reduceat(window.offsets[:, 1], heads)
    solid = starts < ends
    return np.column_stack([starts, ends])[solid], np.minimum(words[:, solid], 1)
