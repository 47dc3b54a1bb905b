"""The pipeline's options, under its names and with its defaults."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from qafast.errors import OptionError

_Count = Annotated[int, Meta(ge=1, le=2**40)]


class Parameters(Struct, frozen=True, forbid_unknown_fields=True):
    top_k: _Count = 1
    max_answer_len: _Count = 15
    handle_impossible_answer: bool = False
    max_seq_len: Annotated[int, Meta(ge=16)] | None = None  # 384, if the model reads as many
    doc_stride: Annotated[int, Meta(ge=0)] | None = None  # 128, or half of max_seq_len
    max_question_len: _Count = 64
    align_to_words: bool = True

    def updated(self, options: Mapping[str, object]) -> "Parameters":
        """An option that is None is left as it is."""
        given = {name: value for name, value in options.items() if value is not None}
        if "topk" in given:  # its older name
            given.setdefault("top_k", given.pop("topk"))
        try:
            plain = msgspec.to_builtins(given, enc_hook=_from_numpy)
            return msgspec.convert(
                {**msgspec.structs.asdict(self), **plain}, Parameters, strict=False
            )
        except (msgspec.ValidationError, TypeError) as error:
            raise OptionError(f"bad option: {error}") from None


def _from_numpy(value: object) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} is not a number")
    return value.tolist()
