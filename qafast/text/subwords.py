"""Text -> a Hugging Face tokenizer's subwords, with offsets that leave out white space."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from qafast.text.words import PLAIN_PUNCTUATION

_SPACES = re.compile(r"[\s\u200b\u2060\ufeff]+")
_ODD_SPACE = re.compile(r"[^\S ]|[\u200b\u2060\ufeff]")
_QUOTES = {mark: plain for mark, plain in PLAIN_PUNCTUATION.items() if chr(plain) in "'\""}
# The tokenizer holds the GIL, and hundreds of bytes for each token, so it gets a slab at a time.
_SLAB = re.compile(r".{1,20000}\Z|.{0,19999}\S(?=\s)|.{20000}", re.DOTALL)
_MARK = r"[\u0300-\u036f]"
# A letter of a script that puts spaces between its words, or one of the Indic vowel signs.
_LETTER = r"(?:[^\W\d_\u0e00-\u109f\u1780-\u17ff\u2e80-\U0010ffff]|[\u0900-\u0963\u0970-\u0dff])"
_ACCENTED = re.compile(rf"(?<=[^\s\u200b\u2060\ufeff]){_MARK}{{1,8}}")
_MID_WORD = re.compile(rf"(?:(?<={_LETTER})|(?<={_MARK})){_LETTER}|(?<=\d)\d|{_MARK}")


@dataclass(frozen=True, slots=True)
class Subwords:
    ids: NDArray[np.int64]
    offsets: NDArray[np.int32]  # (tokens, 2). A token of white space does not end after its start.
    words: NDArray[np.int64]  # the number of each token's word, as the tokenizer splits them
    joined: NDArray[np.bool_]  # whether a token goes on from the middle of a word or a character

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, part: slice) -> "Subwords":
        return Subwords(self.ids[part], self.offsets[part], self.words[part], self.joined[part])


class SubwordTokenizer:
    """Safe to share between threads. `tidy` reads untidy text as the models' training text was."""

    def __init__(self, definition: str) -> None:
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a user's "[SEP]" is text

    def question(self, text: str, tidy: bool) -> NDArray[np.int64]:
        text = _encodable(text)
        if tidy:
            text = _tidied(text)
            text = text[0].upper() + text[1:] + "?" * (text[-1] not in "?？؟.!")
        return np.array(self._tokenizer.encode(text, add_special_tokens=False).ids, np.int64)

    def context(self, text: str, tidy: bool) -> Subwords:
        text = _encodable(text)
        read = _tidied(text) if tidy else text
        ids, places, words = np.split(self._encode(read), [1, 3], axis=1)
        # Tidying keeps every character but white space, so the others match one to one.
        solid = np.concatenate([[-1], _solid(text), [len(text)]])
        first, past = _solid(read).searchsorted(places).T
        starts, ends = solid[first + 1], solid[past] + 1
        if _ACCENTED.search(text):  # a tokenizer that drops accents leaves them out of its offsets
            ends = np.array([_past_accents(text, end) for end in ends.tolist()], np.intp)
        offsets = np.column_stack([starts, ends]).astype(np.int32)
        joined = np.zeros(len(ids), np.bool_)
        joined[1:] = (starts[1:] < ends[:-1]) | (starts[1:] == starts[:-1])
        touching = 1 + np.flatnonzero(starts[1:] == ends[:-1])
        joined[touching] |= np.array(
            [bool(_MID_WORD.match(text, at)) for at in starts[touching]], bool
        )
        found = Subwords(ids[:, 0], offsets, words[:, 0], joined)
        return found if (starts < ends).any() else found[:0]

    def _encode(self, text: str) -> NDArray[np.int64]:
        """A row for each token: its id, start, end and word."""
        parts, place = [np.zeros((0, 4), np.int64)], 0
        for slab in _SLAB.findall(text):
            found = self._tokenizer.encode(slab, add_special_tokens=False)
            if len(found):
                columns = found.ids, found.offsets, found.word_ids
                rows = np.column_stack([np.array(column, np.int64) for column in columns])
                parts.append(rows + np.array([0, place, place, place]))
            place += len(slab)
        return np.concatenate(parts)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()  # one "?" for each lone surrogate


def _past_accents(text: str, place: int) -> int:
    return accents.end() if (accents := _ACCENTED.match(text, place)) else place


def _tidied(text: str) -> str:
    return _SPACES.sub(" ", text).strip().translate(_QUOTES)


def _solid(text: str) -> NDArray[np.intp]:
    """The places of the characters that are not white space."""
    codes = np.frombuffer(_ODD_SPACE.sub(" ", text).encode("utf-32-le"), "<u4")
    return np.flatnonzero(codes != ord(" "))
