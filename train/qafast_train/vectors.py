"""Pretrained word vectors -> a vocabulary."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from qafast.errors import InputError
from qafast.formats.streams import is_utf8, open_text
from qafast.text import words
from qafast.text.vocabulary import Vocabulary
from qafast_train.pack import Pack

# A word, and a way to get its vector: most are never needed, and parsing them is the slow part.
Entry = tuple[str, Callable[[], Any]]
_BY_FREQUENCY = 0.7  # share of the list that goes to common words, in the training text or not


def build_vocabulary(source: str, pack: Pack, size: int) -> Vocabulary:
    """The commonest words of the vectors, then those commonest in the training text."""
    read = _read_glove if Path(source).is_file() else _read_spacy
    ranked: dict[str, int] = {}  # a folded word's first entry is its commonest spelling
    for place, (word, _) in enumerate(read(source)):
        if len(word.split()) == 1:
            ranked.setdefault(words.fold(word), place)
    if not ranked:
        raise InputError(f"{source}: holds no word vectors")

    counts: dict[int, int] = {}
    uses = np.bincount(pack.tokens, minlength=len(pack.words))
    for key, count in zip(pack.words[:, words.KEY].tolist(), uses.tolist(), strict=True):
        counts[key] = counts.get(key, 0) + count
    candidates, common = list(ranked), int(size * _BY_FREQUENCY)
    rest = sorted(candidates[common:], key=lambda word: -counts.get(words.key(word), 0))
    chosen = sorted([*candidates[:common], *rest[: size - common]], key=ranked.__getitem__)

    places = {ranked[word] for word in chosen}
    table = np.stack([vector() for i, (_, vector) in enumerate(read(source)) if i in places])
    table -= table.mean(0)
    # Models use a vector's direction alone, so each row can fill the range of int8.
    table *= 127 / np.maximum(np.abs(table).max(1, keepdims=True), 1e-12)
    return Vocabulary(chosen, np.pad(table.round().astype(np.int8), ((1, 0), (0, 0))))


def _read_glove(source: str) -> Iterator[Entry]:
    with open_text(Path(source)) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        first = next(lines, (0, ""))
        fields = first[1].split()
        if len(fields) == 2 and all(map(str.isdecimal, fields)):  # word2vec's header
            dimensions = int(fields[1])
        else:
            dimensions, entries = len(fields) - 1, [first] if fields else []
            lines = (entry for entry in chain(entries, lines))
        for number, line in lines:
            if line[0].isspace() or not is_utf8(line):
                continue  # a key that no token can equal
            word, *values = line.rsplit(None, dimensions)  # a key can hold spaces
            yield word, partial(_parse, values, dimensions, f"{source}, line {number}")


def _parse(values: list[str], dimensions: int, place: str) -> Any:
    try:
        vector = np.array(values, np.float32)
        if 0 < len(vector) == dimensions and np.isfinite(vector).all():
            return vector
    except ValueError:
        pass
    raise InputError(f"{place}: expected a word and then {dimensions or 'some'} numbers")


def _read_spacy(source: str) -> Iterator[Entry]:
    try:
        import spacy

        vocab = spacy.load(source, config={"nlp": {"pipeline": [], "disabled": []}}).vocab
    except (OSError, ModuleNotFoundError):
        raise InputError(f"{source}: neither a GloVe text file nor a spaCy model") from None
    table = vocab.vectors.data
    for key, row in vocab.vectors.key2row.items():  # the keys are in frequency order, the rows not
        yield vocab.strings[key], partial(table.__getitem__, row)
