"""The one class that users hold."""

import os
from collections.abc import Generator, Iterable, Mapping, Sequence, Set
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Literal

from qafast.engine import stream
from qafast.engine.batching import BATCH_TOKENS
from qafast.engine.decoding import Decoding
from qafast.engine.family import Job
from qafast.engine.folder import GRAPH_FILE, ModelFolder, bundled_models
from qafast.engine.session import Session
from qafast.engine.word_family import WordFamily
from qafast.errors import InputError, OptionError
from qafast.limits import check_context, check_question
from qafast.machine import thread_count
from qafast.prediction import Prediction
from qafast.text.tokenizer import Tokenizer

Model = str | os.PathLike[str]
Context = str | Sequence[str]


class Reader:
    """Finds the span of a context that answers a question, or says that there is none.

    `model` is a bundled name or a model folder. `threads` defaults to the cores that the process
    may use. There is no answer where the no-answer score is above `threshold`, which defaults to
    the model's own: a higher one answers more often, and 1 always answers.

    A reader can be shared between threads, pickled, and used after a fork.
    """

    def __init__(
        self,
        model: Model | Sequence[Model] = "qanet",
        *,
        device: str = "cpu",
        threads: int | None = None,
        threshold: float | None = None,
    ) -> None:
        name = _one_model(model)
        self.device = device
        self.threads = thread_count(threads)
        self._threads_asked = threads
        self._folder = ModelFolder.open(name)
        self._name = name if name in bundled_models() else self._folder.path.resolve()
        self._graph = (self._folder.path / GRAPH_FILE).resolve()
        self._vocabulary = self._folder.vocabulary()
        self.threshold = self._folder.manifest.threshold
        self.threshold = self._decoding(threshold, 1, None).threshold
        self._loaded = os.getpid(), self._load()

    def ask(
        self,
        question: str,
        context: Context,
        *,
        top_k: int = 1,
        threshold: float | None = None,
        max_answer_tokens: int | None = None,
    ) -> Prediction:
        """Answers one question from one context, or from the best of several."""
        (prediction,) = self.predict(
            [(question, context)],
            top_k=top_k,
            threshold=threshold,
            max_answer_tokens=max_answer_tokens,
        )
        return prediction

    def predict(
        self,
        pairs: Iterable[tuple[str, Context]],
        *,
        top_k: int = 1,
        threshold: float | None = None,
        max_answer_tokens: int | None = None,
        errors: Literal["raise", "yield"] = "raise",
    ) -> Generator[Prediction, None, None]:
        """Answers (question, context) pairs, lazily and in order.

        A bad pair raises when its turn comes. With `errors="yield"` it gives a prediction whose
        `error` is set, and the stream goes on.
        """
        if errors not in ("raise", "yield"):
            raise OptionError(f'errors must be "raise" or "yield", not {errors!r}')
        try:
            items = map(_job, pairs)
        except TypeError:
            raise InputError(f"pairs must be iterable, not {type(pairs).__name__}") from None
        decoding = self._decoding(threshold, top_k, max_answer_tokens)
        if self._loaded[0] != os.getpid():  # a lock that was held at the fork stays held
            self._loaded = os.getpid(), self._load()
        predictions = stream.answer(self._loaded[1], items, decoding, self.threads)
        return _raising(predictions) if errors == "raise" else predictions

    def __reduce__(self) -> tuple[Any, ...]:
        again = partial(
            type(self), device=self.device, threads=self._threads_asked, threshold=self.threshold
        )
        return again, (self._name,)

    def _load(self) -> WordFamily:
        session = Session(self._graph, self.device)
        lengths = self._folder.manifest.lengths
        return WordFamily(
            session, Tokenizer(), self._vocabulary, lengths, BATCH_TOKENS[self.device]
        )

    def _decoding(self, threshold: float | None, top_k: int, longest: int | None) -> Decoding:
        return Decoding(
            self.threshold if threshold is None else threshold,
            top_k,
            self._folder.manifest.lengths.answer if longest is None else longest,
        )


def _one_model(model: object) -> str | Path:
    if isinstance(model, list | tuple):
        if len(model) != 1:
            raise OptionError(f"give one model, not {len(model)}: qafast has no ensembles yet")
        (model,) = model
    if not isinstance(model, str | os.PathLike):
        raise OptionError(f"model must be a name or a folder, not {type(model).__name__}")
    return model if isinstance(model, str) else Path(model)


def _job(pair: Any) -> stream.Item:
    try:
        if isinstance(pair, str | Mapping | Set):
            raise TypeError  # it might unpack: into two characters, two keys, or in either order
        question, context = pair
    except (TypeError, ValueError):
        return InputError(f"expected a (question, context) pair, not this {type(pair).__name__}")
    several = not isinstance(context, str | bytes | Mapping | Set) and isinstance(context, Iterable)
    try:
        contexts = list(map(check_context, context if several else [context]))
        return Job(check_question(question), contexts)
    except InputError as error:
        return error


def _raising(predictions: Generator[Prediction, None, None]) -> Generator[Prediction, None, None]:
    with closing(predictions):
        for prediction in predictions:
            if prediction.error:
                raise prediction.error
            yield prediction
