"""Does a graph answer as the Hugging Face model does?"""

import numpy as np
from numpy.typing import NDArray

from qafast.engine.family import Chunk, Job
from qafast.engine.transformer import Network, Reach, Transformer
from qafast_export.hub.model import HubModel

TOLERANCE = 1e-3
_TEXT = (
    "Ines Vale opened a bakery in Turin in 1931. It sold rye bread and almond cakes to the railway "
    "workers. After a flood ruined the ovens, her son Marco moved the shop to Genoa, where it now "
    "has 14 employees."
)
_QUESTIONS = (
    "Who opened the bakery?",
    "When did the bakery open?",
    "In which city did Ines Vale open a bakery?",
    "What ruined the ovens?",
    "Where did Marco move the shop?",
    "How many employees does the shop have now?",
)


class Probe:
    """Windows of several lengths, from one word to the most that the model is given."""

    def __init__(self, model: HubModel) -> None:
        self._model = model
        others = [Job("Who?", ["Ines"]), Job(_QUESTIONS[0], [" ".join([_TEXT] * 9)])]
        self._jobs = [*(Job(question, [_TEXT]) for question in _QUESTIONS), *others]
        self._expected = self._pointers(model.infer, 1)

    def difference(self, network: Network, batch_tokens: int = 512) -> float:
        """The largest in any probability. By default some windows are padded."""
        pairs = zip(self._pointers(network, batch_tokens), self._expected, strict=True)
        return float(np.max([np.abs(ours - theirs).max() for ours, theirs in pairs]))

    def agrees(self, network: Network) -> bool:
        """Whether it keeps at least half of the starts and ends that PyTorch is sure of."""
        pairs = zip(self._pointers(network, 1), self._expected, strict=True)
        kept = np.concatenate([ours[theirs > 0.8] > 0.5 for ours, theirs in pairs])
        return bool(2 * kept.sum() >= len(kept))

    def _pointers(self, network: Network, batch_tokens: int) -> list[NDArray[np.float32]]:
        model, lengths = self._model, self._model.lengths
        transformer = Transformer(network, model.tokenizer, model.framing, batch_tokens)
        tasks = transformer.plan(Chunk(self._jobs), Reach(lengths.window, 0, lengths.question))
        logits = [np.column_stack([row.null, row.tokens]) for task in tasks for row in task()]
        weights = [np.exp(row - row.max(1, keepdims=True)) for row in logits]
        return [row / row.sum(1, keepdims=True) for row in weights]
