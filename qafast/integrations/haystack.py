"""A Haystack component."""

import os
from collections.abc import Sequence
from typing import Any

from haystack import Document, ExtractedAnswer, component, default_from_dict, default_to_dict

from qafast.reader import Model, Reader


@component
class QAFastReader:
    """Finds the `top_k` best spans in the documents.

    Where the model abstains there is one answer, whose `data` is None. The other options are those
    of `Reader`.
    """

    def __init__(
        self,
        model: Model | Sequence[Model] = "qanet",
        *,
        top_k: int = 1,
        ensemble: str = "average",
        device: str = "cpu",
        threads: int | None = None,
        threshold: float | None = None,
    ) -> None:
        self.model = str(model) if isinstance(model, str | os.PathLike) else [*map(str, model)]
        self.top_k, self.ensemble = top_k, ensemble
        self.device, self.threads, self.threshold = device, threads, threshold
        self._reader: Reader | None = None

    def warm_up(self) -> None:
        self._loaded()

    @component.output_types(answers=list[ExtractedAnswer])
    def run(
        self, query: str, documents: list[Document], top_k: int | None = None
    ) -> dict[str, list[ExtractedAnswer]]:
        texts = [document.content or "" for document in documents]
        prediction = self._loaded().ask(query, texts, top_k=self.top_k if top_k is None else top_k)
        if prediction.answer is None:
            return {"answers": [ExtractedAnswer(query, prediction.no_answer_score)]}
        answers = [
            ExtractedAnswer(
                query,
                span.score,
                span.text,
                documents[span.document],
                document_offset=ExtractedAnswer.Span(span.start, span.end),
            )
            for span in prediction.candidates
        ]
        return {"answers": answers}

    def to_dict(self) -> dict[str, Any]:
        names = "model", "top_k", "ensemble", "device", "threads", "threshold"
        return default_to_dict(self, **{name: getattr(self, name) for name in names})

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "QAFastReader":
        return default_from_dict(cls, data)

    def _loaded(self) -> Reader:
        self._reader = self._reader or Reader(
            self.model,
            ensemble=self.ensemble,
            device=self.device,
            threads=self.threads,
            threshold=self.threshold,
        )
        return self._reader
