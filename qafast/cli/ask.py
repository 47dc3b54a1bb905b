import json
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo, style

from qafast.cli.options import (
    Device,
    Ensemble,
    Json,
    MaxAnswerTokens,
    Models,
    NoOverlap,
    Threads,
    Threshold,
    TopK,
    open_reader,
)
from qafast.errors import OptionError
from qafast.prediction import Answer

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[\"“(]?[A-Z\d])|\n\s*\n")
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")  # or text could steer a terminal
_AROUND = 200  # characters


def ask(
    question: Annotated[str, Argument(help="The question.")],
    contexts: Annotated[
        list[str] | None, Option("--context", help="The text to read (repeatable).")
    ] = None,
    files: Annotated[
        list[Path] | None, Option("--file", help="A UTF-8 text file (repeatable). - is stdin.")
    ] = None,
    top_k: TopK = 1,
    max_answer_tokens: MaxAnswerTokens = None,
    no_overlap: NoOverlap = False,
    as_json: Json = False,
    models: Models = None,
    ensemble: Ensemble = None,
    device: Device = "cpu",
    threads: Threads = None,
    threshold: Threshold = None,
) -> None:
    """Answer one question from a text, or from the best of several files."""
    from qafast.bulk.layouts import OwnQuestion
    from qafast.formats.streams import read_context

    if bool(contexts) == bool(files):
        raise OptionError("give the text with either --context or --file")
    documents = contexts or [read_context(path) for path in files or ()]
    prediction = open_reader(models, ensemble, device, threads, threshold).ask(
        question, documents, top_k=top_k, max_answer_tokens=max_answer_tokens, no_overlap=no_overlap
    )
    answer = prediction.answer
    if as_json:
        fields = OwnQuestion(candidates=True).fields([prediction])
        echo(json.dumps({**fields, "document": answer and answer.document}))
        return
    if answer is None:
        echo(f"No answer (no-answer score {prediction.no_answer_score:.2f})")
        if top_k == 1:
            return
    for candidate in prediction.candidates:
        where = f", in {files[candidate.document]}" if files else ""
        echo(_plain(f"{candidate.text} (score {candidate.score:.2f}{where})"))
        echo(f"  {_in_sentence(documents[candidate.document], candidate)}")


def _in_sentence(context: str, answer: Answer) -> str:
    before = _SENTENCE_BREAK.split(context[max(0, answer.start - _AROUND) : answer.start + 1])[-1]
    after = _SENTENCE_BREAK.split(context[answer.end - 1 : answer.end + _AROUND])[0]
    marked = style(f"[{_plain(answer.text)}]", fg="green", bold=True)
    return _plain(before[:-1]).lstrip() + marked + _plain(after[1:]).rstrip()


def _plain(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)
