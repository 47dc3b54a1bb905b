"""SQuAD JSON in and out, and the official {id: text}."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, TextIO

from qafast.errors import InputError
from qafast.formats import json_lines
from qafast.formats.records import Fields, Record, Schema
from qafast.formats.rows import Columns, Row


def parse(text: str, name: str) -> Any:
    try:
        return json_lines.decode(text)
    except (ValueError, RecursionError) as error:
        place = f"{name}, line {error.lineno}" if isinstance(error, json.JSONDecodeError) else name
        raise InputError(f"{place}: {json_lines.describe(error, text)}") from None


def read(document: Any, name: str, columns: Columns) -> Iterator[Row]:
    """Articles of paragraphs of questions. An item that has a question itself is a flat record."""
    articles = document if isinstance(document, list) else Row.of(name, document).fields.get("data")
    if not isinstance(articles, list):
        wanted = 'SQuAD JSON, which has a "data" list' if columns.question else "a list of rows"
        raise InputError(f"{name}: not {wanted}")
    for number, item in enumerate(articles):
        article = Row.of(f"{name}, data[{number}]", item)
        if "paragraphs" in article.fields and not columns.question:
            raise InputError(f"{name}: is SQuAD JSON, which has its own questions")
        if "question" in article.fields or not columns.question:
            yield article
            continue
        for paragraph in _children(article, "paragraphs", {"title"}):
            if paragraph.fault:
                yield paragraph
            else:
                yield from _children(paragraph, "qas", {"title", "context"})


def _children(parent: Row, key: str, inherited: set[str]) -> Iterator[Row]:
    items = parent.fields.get(key)
    if not isinstance(items, list):
        yield Row(parent.place, {}, parent.fault or f'no "{key}" list')
        return
    shared = {name: parent.fields[name] for name in inherited & parent.fields.keys()}
    for number, item in enumerate(items):
        child = Row.of(f"{parent.place}.{key}[{number}]", item)
        yield Row(child.place, {**child.fields, **shared}, child.fault)


def write(file: TextIO, rows: Iterable[Fields], schema: Schema) -> None:
    answers: dict[str, str] = {}
    for row in rows:
        if row.get("answer"):
            answers[str(row["id"])] = row["answer"]
        else:
            answers.setdefault(str(row["id"]), "")  # an unreadable row may share a good one's id
    file.write(json.dumps(answers, indent=0) + "\n")


def write_labelled(file: TextIO, records: Iterable[Record]) -> None:
    """Streamed. Neighbours with one title are an article, and with one context a paragraph."""
    file.write('{"version": "v2.0", "data": [')
    for article, (title, within) in enumerate(groupby(records, lambda record: record.title)):
        file.write(f'{", " if article else ""}{{"title": {json.dumps(title)}, "paragraphs": [')
        for number, (context, asked) in enumerate(groupby(within, lambda record: record.context)):
            paragraph = {"context": context, "qas": list(map(_question, asked))}
            file.write((", " if number else "") + json.dumps(paragraph))
        file.write("]}")
    file.write("]}\n")


def _question(record: Record) -> dict[str, Any]:
    if record.labels is None:
        return {"id": record.id, "question": record.question}
    return {
        "id": record.id,
        "question": record.question,
        "answers": [{"text": a.text, "answer_start": a.start} for a in record.labels],
        "is_impossible": not record.labels,
        **({"span_only": True} if record.span_only else {}),
    }
