"""An extractive Hugging Face model in PyTorch, and how it wants its input."""

import inspect
from collections.abc import Sequence
from itertools import groupby
from typing import Any, Literal

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor, nn

from qafast.engine.transformer import INPUTS, Framing, Slot
from qafast.errors import ModelError
from qafast.text.subwords import SubwordTokenizer
from qafast.text.windows import Lengths
from qafast_train.hub import load_pretrained

_WINDOW, _OVERLAP, _QUESTION, _ANSWER = 384, 128, 64, 30  # as such models are usually trained
_SHORTEST = 16


class HubModel(nn.Module):
    def __init__(
        self, name: str, tokenizer: str | None = None, revision: str | None = None
    ) -> None:
        super().__init__()
        kind, task = transformers.AutoModelForQuestionAnswering, "answer questions"
        self.hub_tokenizer, self.model = load_pretrained(
            name, kind, f"{task} (it has no span head)", tokenizer, revision
        )
        if not hasattr(self.hub_tokenizer, "backend_tokenizer"):
            raise ModelError(f"{name}: has no fast tokenizer, so no character offsets")
        backend = self.hub_tokenizer.backend_tokenizer
        backend.no_padding()
        backend.no_truncation()
        self.definition: str = backend.to_str()
        self.tokenizer = SubwordTokenizer(self.definition)
        self.framing = _framing(self.hub_tokenizer, self.model)
        if self.framing.longest < _SHORTEST:
            raise ModelError(f"{name}: reads only {self.framing.longest} tokens at once")
        window = min(_WINDOW, self.framing.longest)
        overlap = min(_OVERLAP, window // 2)
        self.lengths = Lengths(window, overlap, _QUESTION, min(_ANSWER, overlap - 1))
        self.eval()

    def forward(self, *arrays: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(**dict(zip(self.framing.inputs, arrays, strict=True)))
        return output.start_logits, output.end_logits

    def infer(self, arrays: Sequence[NDArray[Any]]) -> list[NDArray[np.float32]]:
        with torch.inference_mode():
            logits = self(*(torch.from_numpy(array).to(self.model.device) for array in arrays))
        return [part.cpu().numpy() for part in logits]


def _framing(tokenizer: Any, model: Any) -> Framing:
    texts: list[Literal["question", "context"]] = ["question", "context"]
    if tokenizer.padding_side == "left":  # such models were trained with the context first
        texts.reverse()
    pair, slots = tokenizer.backend_tokenizer.encode("a 1", "a 1"), []
    tokens = zip(pair.sequence_ids, pair.ids, pair.type_ids, strict=True)
    for text, run in groupby(tokens, lambda token: token[0]):
        own = [Slot(id if text is None else texts[text], kind) for _, id, kind in run]
        slots += own if text is None else own[:1]
    nulls = (number for number, slot in enumerate(slots) if slot.token == tokenizer.cls_token_id)
    typed = INPUTS[2] in inspect.signature(model.forward).parameters
    typed = typed and getattr(model.config, "type_vocab_size", 2) > 1
    return Framing(
        slots=tuple(slots),
        null=next(nulls, None),
        inputs=INPUTS[: 3 if typed else 2],
        padding=tokenizer.pad_token_id or 0,
        longest=_longest(tokenizer, model),
        int8=False,
        parameters=model.num_parameters(),
    )


def _longest(tokenizer: Any, model: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", -1)
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (reserved := getattr(table, "padding_idx", None)) is not None:
        positions -= reserved + 1  # RoBERTa's positions start after its padding
    return int(min(tokenizer.model_max_length, positions if positions > 0 else 512))
