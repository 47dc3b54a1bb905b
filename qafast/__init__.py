"""Fast extractive question answering."""

from typing import TYPE_CHECKING

from qafast.errors import DeviceError, InputError, ModelError, OptionError, QAFastError
from qafast.prediction import Answer, Prediction

if TYPE_CHECKING:
    from qafast.reader import Reader
else:

    def __getattr__(name: str) -> object:
        if name != "Reader":
            raise AttributeError(f"module 'qafast' has no attribute {name!r}")
        from qafast.reader import Reader  # late, so that --help loads no numpy

        return Reader


__all__ = [
    "Answer",
    "DeviceError",
    "InputError",
    "ModelError",
    "OptionError",
    "Prediction",
    "QAFastError",
    "Reader",
]
