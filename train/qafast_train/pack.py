"""A pack: tokenized training data as arrays."""

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qafast.errors import InputError
from qafast.files import replacing
from qafast.text.words import Words
from qafast_train.teaching.lessons import Lessons

FORMAT = 1


@dataclass(frozen=True)
class Source:
    """One input file, and what became of its questions."""

    name: str
    sha256: str
    questions: int
    unanswerable: int
    repaired: int
    skipped: int
    span_only: bool = False  # made from a file that had no unanswerable question
    taught: int = 0  # questions that a teacher labelled


@dataclass(frozen=True)
class Pack:
    """Its texts are the distinct passages, then the questions."""

    sources: list[Source]
    words: Words  # the distinct tokens
    tokens: NDArray[np.int32]  # all texts end to end, as indexes of `words`
    bounds: NDArray[np.int64]  # (texts + 1,): where each text starts in `tokens`
    topics: NDArray[np.int32]  # (passages,): equal for the passages of one article
    passages: NDArray[np.int32]  # (questions,)
    spans: NDArray[np.int32]  # (questions, 2): first and last token, or -1 for no answer
    origins: NDArray[np.int32]  # (questions,): indexes of `sources`
    generic: NDArray[np.bool_]  # (questions,): may have an answer in a passage not its own
    lessons: Lessons | None = None

    def passage(self, index: int) -> NDArray[np.int32]:
        return self.tokens[self.bounds[index] : self.bounds[index + 1]]

    def question(self, index: int) -> NDArray[np.int32]:
        return self.passage(len(self.topics) + index)

    def save(self, path: Path) -> None:
        header = {"format": FORMAT, "sources": [asdict(source) for source in self.sources]}
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:-1]}
        arrays |= self.lessons._asdict() if self.lessons else {}
        with replacing(path) as file:
            np.savez_compressed(file, header=np.array(json.dumps(header)), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Pack":
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise InputError(f"{path}: not a pack, or a damaged one; qafast pack makes one")
        try:
            with np.load(path, allow_pickle=False) as stored:
                header = json.loads(stored["header"].item())
                if header["format"] != FORMAT:
                    raise InputError(
                        f"{path}: another version of qafast made this pack; pack again"
                    )
                arrays = {field.name: stored[field.name] for field in fields(cls)[1:-1]}
                if Lessons._fields[0] in stored:
                    arrays["lessons"] = Lessons(*(stored[name] for name in Lessons._fields))
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
            raise InputError(f"{path}: not a pack, or a damaged one ({error})") from None
        return cls([Source(**source) for source in header["sources"]], **arrays)


def is_pack(path: Path) -> bool:
    """By its contents. A workbook is a zip file too."""
    return path.suffix.lower() not in (".xlsx", ".ods") and zipfile.is_zipfile(path)
