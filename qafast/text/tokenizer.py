"""spaCy's English rules, applied once to each distinct chunk of text between spaces."""

import re
import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import Stemmer
from numpy.typing import NDArray

from qafast.text import words
from qafast.text.words import Shape, Words

if TYPE_CHECKING:
    import spacy.tokenizer

# spaCy takes quadratic time on an unbroken string, so a long one is read in pieces.
_CHUNK = re.compile(r"([^\s\u200b\u2060\ufeff]{1,48})")
# Answers often end at one of these marks, where spaCy would not split: "1804-10", "mill.[3]".
_MORE_INFIXES = [r"[-—/\[\]();\"]", r"(?<=[^\W\d]{2})[.,:](?=[\[\d])|(?<=\d)[.,:](?=\[)"]
_REMEMBERED_CHUNKS = 30_000
_CAPITAL, _INNER_CAPITAL, _ATTACHED, _ENDS_SENTENCE = map(int, Shape)


@dataclass(frozen=True, slots=True)
class Tokens:
    words: Words
    offsets: NDArray[np.int32]  # (tokens, 2): each token's start and end, in characters

    def __len__(self) -> int:
        return len(self.words)


class Tokenizer:
    """Safe to share between threads. Its memory is bounded, whatever it reads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stemmer = Stemmer.Stemmer("english", 0)
        self._spacy = _new_spacy()
        self._special = frozenset(_rules()["rules"])
        self._rows = lru_cache(_REMEMBERED_CHUNKS)(self._read_chunk)

    def __call__(self, text: str) -> Tokens:
        parts = _CHUNK.split(text)  # gap, chunk, gap, ... gap
        rows = list(map(self._rows, parts[1::2]))
        found = np.frombuffer(b"".join(rows), np.int64).reshape(-1, 4)
        chunk_starts = np.fromiter(map(len, parts), np.int32, len(parts)).cumsum(dtype=np.int32)
        counts = np.fromiter(map(len, rows), np.intp, len(rows)) // words.ROW.size
        within = words.as_bytes(found)[:, words.START : words.END + 1]
        return Tokens(found, chunk_starts[:-1:2].repeat(counts)[:, None] + within)

    def question(self, text: str, limit: int) -> Words:
        """The words that a model reads of a question. Many people type no question mark."""
        chunks = _CHUNK.findall(text.rstrip().rstrip("?")) or ["?"]
        rows = b"".join(map(self._rows, chunks[:limit]))
        return np.frombuffer(rows, np.int64).reshape(-1, 4)[:limit]

    def _read_chunk(self, chunk: str) -> bytes:
        with self._lock:  # neither spaCy nor the stemmer is re-entrant
            if chunk.isalpha() and chunk.isascii() and chunk not in self._special:
                return self._row(chunk, 0)
            # spaCy keeps every string that it sees, besides those of its rules.
            if len(self._spacy.vocab) > _REMEMBERED_CHUNKS + 2 * len(self._special):
                self._spacy = _new_spacy()
            # Both steps keep the length. The first replaces lone surrogates.
            plain = chunk.encode(errors="replace").decode().translate(words.PLAIN_PUNCTUATION)
            return b"".join([self._row(token.text, token.idx) for token in self._spacy(plain)])

    def _row(self, token: str, start: int) -> bytes:
        folded = words.fold(token)
        stem = self._stemmer.stemWord(folded.rstrip(".") or folded)
        shape = (
            _CAPITAL * token[0].isupper()
            + _INNER_CAPITAL * (token[1:] != token[1:].lower())
            + _ATTACHED * (start > 0)
            + _ENDS_SENTENCE * (token in (".", "!", "?"))
        )
        key = words.key(folded)
        stem_key = key if stem == folded else words.key(stem)
        end = start + len(token)
        return words.ROW.pack(key, stem_key, words.spelling(folded), shape, start, end)


@cache
def _rules() -> dict[str, Any]:
    from spacy import util  # takes a second or two
    from spacy.lang.en import English

    english: Any = English.Defaults
    return {
        "rules": english.tokenizer_exceptions,
        "prefix_search": util.compile_prefix_regex(english.prefixes).search,
        "suffix_search": util.compile_suffix_regex(english.suffixes).search,
        "infix_finditer": util.compile_infix_regex([*english.infixes, *_MORE_INFIXES]).finditer,
    }


def _new_spacy() -> "spacy.tokenizer.Tokenizer":
    from spacy.tokenizer import Tokenizer
    from spacy.vocab import Vocab

    # A bare Vocab skips the lexical attributes, which cost more than the tokenizing.
    return Tokenizer(Vocab(), **_rules())
