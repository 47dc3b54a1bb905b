"""The old pipeline's ways of being made and called."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from pathlib import Path
from typing import Any

from qafast.engine import stream
from qafast.engine.folder import MANIFEST_FILE, bundled_models
from qafast.errors import InputError, OptionError
from qafast.integrations.pipelines.answering import plan, results
from qafast.integrations.pipelines.parameters import Parameters
from qafast.reader import Reader, as_item, raising

_IGNORED = "batch_size", "num_workers", "padding", "framework", "use_fast", "torch_dtype", "dtype"
_DEVICES = {"None": "cpu", "-1": "cpu", "0": "cuda", "cuda:0": "cuda"}


def pipeline(
    task: str | None = "question-answering",
    model: object = None,
    *,
    tokenizer: object = None,
    revision: str | None = None,
    token: str | bool | None = None,
    device: object = None,
    trust_remote_code: bool | None = None,
    int8: bool = False,
    threads: int | None = None,
    **options: object,
) -> "Pipeline":
    """What `transformers.pipeline("question-answering", ...)` made, on qafast's runtime.

    `model` is a Hugging Face model, which is exported once into a cache; or a `Reader`, or what one
    takes. The default is the bundled qanet. `options` become the defaults of each call.
    """
    if task not in ("question-answering", None):
        raise OptionError(f'the only task is "question-answering", not {task!r}')
    if trust_remote_code:
        raise OptionError("qafast never runs a model's own code; leave out trust_remote_code")
    defaults = _updated(Parameters(), options)
    chosen: Any = "qanet" if model is None else model
    if not _is_ours(chosen):
        from qafast.integrations.pipelines.cache import exported

        chosen = exported(
            model, tokenizer, revision, int8, token if isinstance(token, str) else None
        )
    elif int8:
        raise OptionError("int8 is for a Hugging Face model that has not been exported yet")
    if not isinstance(chosen, Reader):
        chosen = Reader(chosen, device=_DEVICES.get(str(device), str(device)), threads=threads)
    elif device is not None or threads is not None:
        raise OptionError("a Reader has its own device and threads; give them when you make it")
    return Pipeline(chosen, defaults)


class Pipeline:
    task = "question-answering"

    def __init__(self, reader: Reader, defaults: Parameters) -> None:
        self.reader, self._defaults = reader, defaults

    def __call__(
        self, *inputs: Any, question: Any = None, context: Any = None, **options: object
    ) -> Any:
        """Takes `question=` and `context=`, a dict with those keys, or an iterable of such dicts.

        One question gives a dict, or a list of `top_k` of them. Several give a list of those, and
        an iterator gives an iterator.
        """
        parameters = _updated(self._defaults, options)
        pairs = _pairs(inputs, question, context)
        planner, items = plan(self.reader, parameters), map(_item, pairs)
        predictions = raising(stream.answer(planner, items, self.reader.threads))
        found = (results(prediction, parameters) for prediction in predictions)
        if isinstance(pairs, Iterator):
            return found
        every = list(found)
        return every[0] if len(every) == 1 else every


def _is_ours(model: object) -> bool:
    if isinstance(model, str | os.PathLike):
        return model in bundled_models() or Path(model, MANIFEST_FILE).expanduser().is_file()
    return isinstance(model, Reader | list | tuple)


def _updated(parameters: Parameters, options: Mapping[str, object]) -> Parameters:
    return parameters.updated({name: options[name] for name in options if name not in _IGNORED})


def _pairs(inputs: Sequence[Any], question: Any, context: Any) -> Iterable[Any]:
    if not inputs:
        return _paired(question, context)
    if question is not None or context is not None:
        raise InputError("give question= and context=, or dicts, but not both")
    if len(inputs) == 2 and all(isinstance(text, str) for text in inputs):
        return _paired(*inputs)
    given = inputs[0] if len(inputs) == 1 else inputs
    if isinstance(given, Mapping) and isinstance(given.get("question"), list):
        return _paired(given["question"], given.get("context"))
    if isinstance(given, str | Mapping):
        return [given]
    if isinstance(given, Iterable):
        return given if isinstance(given, Sized) else iter(given)
    if isinstance(given, Sized) and hasattr(given, "__getitem__"):  # as torch's datasets are
        return map(given.__getitem__, range(len(given)))
    return [given]


def _paired(question: Any, context: Any) -> list[dict[str, Any]]:
    if question is None or context is None:
        raise InputError("give both question= and context=")
    if isinstance(question, str) or not isinstance(question, Iterable):
        return [{"question": question, "context": context}]
    questions = list(question)
    shared = isinstance(context, str) or not isinstance(context, Iterable)
    contexts = [context] * len(questions) if shared else list(context)
    if len(contexts) != len(questions):
        raise InputError(f"there are {len(questions)} questions and {len(contexts)} contexts")
    return [{"question": q, "context": c} for q, c in zip(questions, contexts, strict=True)]


def _item(pair: Any) -> stream.Item:
    if not isinstance(pair, Mapping) or not {"question", "context"} <= pair.keys():
        return InputError(
            f'expected a dict with "question" and "context", not this {type(pair).__name__}'
        )
    return as_item((pair["question"], [pair["context"]]))
