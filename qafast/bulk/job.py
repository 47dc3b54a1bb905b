"""A file of questions or of texts -> a file of answers."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from qafast.bulk.answering import ask_records
from qafast.bulk.layouts import Layout, NamedQuestions, OwnQuestion
from qafast.bulk.progress import Job, progress_beside
from qafast.errors import InputError, OptionError
from qafast.files import check_not_input, is_stream, sha256
from qafast.formats import json_lines, outputs, squad
from qafast.formats.inputs import Questions
from qafast.formats.records import BadRecord, Fields, Record, Schema, unique_ids
from qafast.formats.rows import Columns
from qafast.formats.streams import STANDARD, name_of, suffix_of
from qafast.reader import Reader, given_or_default

log = logging.getLogger("qafast")


@dataclass
class Tally:
    rows: int = 0
    resumed: int = 0  # rows that an earlier run finished
    failed: int = 0  # rows
    answered: int = 0  # questions
    declined: int = 0  # questions with no answer
    total: int | None = None  # rows in the input. They are counted only for a watcher.


def predict_file(
    reader: Reader,
    source: str | os.PathLike[str],
    output: str | os.PathLike[str] = STANDARD,
    *,
    questions: Mapping[str, str] | None = None,
    context_column: str = "context",
    id_column: str | None = None,
    top_k: int = 1,
    max_answer_tokens: int | None = None,
    no_overlap: bool = False,
    resume: bool = False,
    watcher: Callable[[Tally], None] | None = None,
) -> Tally:
    """What `qafast predict` does. `questions`, by name, are asked of every row."""
    reader, source, output = given_or_default(reader), Path(source), Path(output)
    plan = reader.planner(top_k, None, max_answer_tokens, no_overlap)
    layout = OwnQuestion(top_k > 1) if questions is None else NamedQuestions(questions, top_k > 1)
    columns = Columns(context_column, id_column, question=questions is None)
    repeatable = _is_file(source)
    if resume and not (repeatable and _is_file(output)):
        raise OptionError("only a job from a file to an --output file can be resumed")
    found = Questions(source, columns=columns)
    check_not_input(output, [source])
    write, records = _writer(found, output, columns, top_k)
    tally = _Counter(layout)
    if watcher and repeatable:
        tally.now.total = sum(1 for _ in Questions(source, columns=columns))

    def rows(skip: int) -> Iterator[Fields]:
        asked = list((questions or {}).values())
        with closing(ask_records(reader, records, plan, asked, skip)) as results:
            for record, predictions in results:
                error = predictions[0].error
                fields = {"error": str(error)} if error else layout.fields(predictions)
                yield tally.add({"id": record.id, **fields})
                if watcher:
                    watcher(tally.now)

    if not _is_file(output):
        write(rows(0), tally.schema())
        return tally.now
    job: Job = {
        "the input": repeatable and [sha256(source), suffix_of(source)],
        "the model": [reader.ensemble, [member.manifest.sha256 for member in reader.members]],
        "the questions": questions and list(questions.items()),
        "the columns": columns.required,
        "the options": [reader.threshold, int(top_k), str(max_answer_tokens), bool(no_overlap)],
        "qafast's version": version("qafast"),
    }
    with progress_beside(output, job, resume, repeatable) as progress:
        tally.now.resumed = sum(1 for _ in map(tally.add, progress if repeatable else ()))
        if tally.now.resumed:
            log.info(f"Resuming after {tally.now.resumed:,} finished rows")
        elif not repeatable:
            progress.start(job)
        progress.extend(rows(tally.now.resumed))
        if tally.now.failed == tally.now.rows > 0 and output.is_file():
            raise InputError(f"{name_of(source)}: every row failed, so {output} is left as it was")
        write(progress, tally.schema())
    return tally.now


def _is_file(path: Path) -> bool:
    return path != STANDARD and not is_stream(path)


def _writer(
    found: Questions, output: Path, columns: Columns, top_k: int
) -> tuple[outputs.Writer, Iterable[Record | BadRecord]]:
    """With no name to go by, SQuAD JSON gives the official form, and all else JSON Lines."""
    as_json = suffix_of(output) == ".json"
    if not columns.question:
        return outputs.writer(output, json_lines.write_list if as_json else json_lines.write), found
    if outputs.names_a_form(output) or not (as_json or found.is_squad):
        return outputs.writer(output, json_lines.write), found
    if top_k > 1:
        log.warning("The official form holds one answer an id. For the top k, write a .jsonl.")
    records = list(unique_ids(found)) if found.is_squad else unique_ids(found)
    return outputs.writer(output, squad.write), records


class _Counter:
    def __init__(self, layout: Layout) -> None:
        self.now, self._layout, self._numbered = Tally(), layout, True

    def add(self, row: Fields) -> Fields:
        now, id = self.now, row["id"]
        now.rows += 1
        self._numbered &= id is None or (isinstance(id, int) and -(2**63) <= id < 2**63)
        if "error" in row:
            now.failed += 1
        else:
            answered = sum(row[name] is not None for name in self._layout.answers)
            now.answered += answered
            now.declined += len(self._layout.answers) - answered
        return row

    def schema(self) -> Schema:
        """Ids are numbers where all that were seen are."""
        ids = int if self.now.rows and self._numbered else str
        return {"id": ids, **self._layout.schema, "error": str}
