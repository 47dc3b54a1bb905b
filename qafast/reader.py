"""The one class that users hold."""

import math
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import closing
from functools import partial
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from qafast.engine import stream
from qafast.engine.decoding import check_threshold
from qafast.engine.ensemble import check_rule, mean_threshold, planner
from qafast.engine.family import Job
from qafast.engine.folder import ModelFolder, bundled_models
from qafast.engine.members import Loader, Member
from qafast.engine.plan import Planner
from qafast.errors import InputError, OptionError
from qafast.limits import check_context, check_question
from qafast.machine import thread_count
from qafast.prediction import Prediction

Model = str | os.PathLike[str]
Context = str | Sequence[str]


class Reader:
    """Finds the span of a context that answers a question, or says that there is none.

    `model` is a bundled name or a model folder, or a list of them, which answer together by the
    `ensemble` rule: "average", "max" or "vote". `threads` defaults to the cores that the process
    may use. There is no answer where the no-answer score is above `threshold`, which defaults to
    the model's own, or the members' mean: a higher one answers more often, and 1 always answers.

    A reader can be shared between threads, pickled, and used after a fork.
    """

    def __init__(
        self,
        model: Model | Sequence[Model] = "qanet",
        *,
        ensemble: str = "average",
        device: str = "cpu",
        threads: int | None = None,
        threshold: float | None = None,
    ) -> None:
        names = _names(model)
        self.ensemble = check_rule(ensemble)
        self.device = device
        self.threads = thread_count(threads)
        self._threads_asked = threads
        folders = list(map(ModelFolder.open, names))
        self.models = [
            name if name in bundled_models() else folder.path.resolve()
            for name, folder in zip(names, folders, strict=True)
        ]
        own = mean_threshold(folder.manifest for folder in folders)
        self.threshold = check_threshold(own if threshold is None else threshold)
        self._loader = Loader(folders, device, self.threads)
        self._loaded = os.getpid(), self._load()

    def ask(
        self,
        question: str,
        context: Context,
        *,
        top_k: int = 1,
        threshold: float | None = None,
        max_answer_tokens: int | None = None,
        no_overlap: bool = False,
    ) -> Prediction:
        """Answers one question from one context, or from the best of several."""
        (prediction,) = self.predict(
            [(question, context)],
            top_k=top_k,
            threshold=threshold,
            max_answer_tokens=max_answer_tokens,
            no_overlap=no_overlap,
        )
        return prediction

    def predict(
        self,
        pairs: Iterable[tuple[str, Context]],
        *,
        top_k: int = 1,
        threshold: float | None = None,
        max_answer_tokens: int | None = None,
        no_overlap: bool = False,
        errors: Literal["raise", "yield"] = "raise",
    ) -> Generator[Prediction, None, None]:
        """Answers (question, context) pairs, lazily and in order.

        A bad pair raises when its turn comes. With `errors="yield"` it gives a prediction whose
        `error` is set, and the stream goes on.
        """
        if errors not in ("raise", "yield"):
            raise OptionError(f'errors must be "raise" or "yield", not {errors!r}')
        try:
            items = map(as_item, pairs)
        except TypeError:
            raise InputError(f"pairs must be iterable, not {type(pairs).__name__}") from None
        plan = self.planner(top_k, threshold, max_answer_tokens, no_overlap)
        predictions = stream.answer(plan, items, self.threads)
        return raising(predictions) if errors == "raise" else predictions

    def ask_each(
        self,
        questions: Mapping[str, str],
        contexts: Iterable[Context | None],
        *,
        top_k: int = 1,
        threshold: float | None = None,
        max_answer_tokens: int | None = None,
        no_overlap: bool = False,
        errors: Literal["raise", "yield"] = "raise",
    ) -> Generator[dict[str, Prediction], None, None]:
        """Asks the same questions of every context, and yields each one's predictions by name.

        A context is encoded once for all of them. None and NaN are empty cells, with no answer.
        """
        named = check_questions(questions)
        whole = isinstance(contexts, str | bytes | Mapping) or hasattr(contexts, "columns")
        if whole or not isinstance(contexts, Iterable):
            raise InputError(f"contexts must be a list of texts, not {type(contexts).__name__}")
        predictions = self.predict(
            ((question, text) for text in map(_cell, contexts) for question in named.values()),
            top_k=top_k,
            threshold=threshold,
            max_answer_tokens=max_answer_tokens,
            no_overlap=no_overlap,
            errors=errors,
        )
        return _by_name(list(named), predictions)

    def planner(
        self,
        top_k: int = 1,
        threshold: float | None = None,
        max_answer_tokens: int | None = None,
        no_overlap: bool = False,
    ) -> Planner:
        """How to answer with these options, for qafast's own integrations."""
        threshold = self.threshold if threshold is None else threshold
        return planner(self.members, self.ensemble, threshold, top_k, max_answer_tokens, no_overlap)

    @property
    def members(self) -> list[Member]:
        """The loaded models, for qafast's own integrations."""
        if self._loaded[0] != os.getpid():  # a lock that was held at the fork stays held
            self._loaded = os.getpid(), self._load()
        return self._loaded[1]

    def __reduce__(self) -> tuple[Any, ...]:
        again = partial(
            type(self),
            ensemble=self.ensemble,
            device=self.device,
            threads=self._threads_asked,
            threshold=self.threshold,
        )
        return again, (self.models,)

    def _load(self) -> list[Member]:
        return self._loader.members(self._loader.sessions())


def given_or_default(reader: object) -> Reader:
    if not isinstance(reader, Reader | None):
        raise OptionError(f"expected a Reader, not {type(reader).__name__}")
    return reader or Reader()


def _names(model: object) -> list[str | Path]:
    names = []
    for name in model if isinstance(model, list | tuple) else [model]:
        if not isinstance(name, str | os.PathLike):
            raise OptionError(f"model must be a name or a folder, not {type(name).__name__}")
        names.append(name if isinstance(name, str) else Path(name))
    if not names:
        raise OptionError("model is an empty list; give one or more")
    return names


def check_questions(questions: object) -> dict[str, str]:
    if not isinstance(questions, Mapping) or not questions:
        raise OptionError('give the questions by name: {"order": "Which order is it about?"}')
    for name, question in questions.items():
        if not isinstance(name, str) or not name.strip():
            raise OptionError(f"a question's name must be some text, not {name!r}")
        try:
            check_question(question)
        except InputError as error:
            raise InputError(f'"{name}": {error}') from None
    return dict(questions)


def _cell(value: Any) -> Any:
    if isinstance(value, Real):
        return "" if math.isnan(value) else str(value)
    if value is None or type(value).__name__ == "NAType":  # pandas'
        return ""
    return list(value) if isinstance(value, Iterator) else value  # it is read for each question


def _by_name(
    names: list[str], predictions: Generator[Prediction, None, None]
) -> Generator[dict[str, Prediction], None, None]:
    with closing(predictions):
        while found := list(islice(predictions, len(names))):
            yield dict(zip(names, found, strict=True))


def as_item(pair: Any) -> stream.Item:
    """A checked job, or else what is wrong with the pair."""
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


def raising(predictions: Generator[Prediction, None, None]) -> Generator[Prediction, None, None]:
    with closing(predictions):
        for prediction in predictions:
            if prediction.error:
                raise prediction.error
            yield prediction
