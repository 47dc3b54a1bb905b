"""What a model knows of one token, packed into a row of four 64-bit integers.

A row is complete in itself and refers to no table. So any vocabulary can read it, and nothing
grows with the number of words seen.
"""

import struct
import unicodedata
from enum import IntFlag
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.int64]  # (tokens, 4)

KEY, STEM = 0, 1  # columns: hashes of the folded word and of its stem
SPELLING_BYTES = 12
ROW = struct.Struct(f"=qq{SPELLING_BYTES}sBBBx")  # key, stem, spelling, shape, start, end
SPELLING = slice(16, 16 + SPELLING_BYTES)  # these four index the bytes of a row
SHAPE, START, END = 28, 29, 30

PLAIN_PUNCTUATION = str.maketrans("‘’‚‛“”„‟‐‑‒–−", "''''\"\"\"\"-----")


class Shape(IntFlag):
    """What folding a word loses."""

    CAPITAL = 1
    INNER_CAPITAL = 2
    ATTACHED = 4  # no space before it
    ENDS_SENTENCE = 8


SHAPES = 16


def fold(word: str) -> str:
    """Drop case, accents and typographic variants: the form in which words are compared."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.translate(PLAIN_PUNCTUATION)).casefold()
    return "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf")) or word


def key(folded: str) -> int:
    return int.from_bytes(blake2b(folded.encode(), digest_size=8).digest(), "little", signed=True)


def spelling(folded: str) -> bytes:
    """The start and the end of a word, where its affixes are."""
    data = folded.encode()
    return data if len(data) <= SPELLING_BYTES else data[: SPELLING_BYTES - 5] + data[-5:]


def as_bytes(words: Words) -> NDArray[np.uint8]:
    return words.view(np.uint8)
