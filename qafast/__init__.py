"""Fast extractive question answering."""

from importlib import import_module
from typing import TYPE_CHECKING

from qafast.errors import BusyError, DeviceError, InputError, ModelError, OptionError, QAFastError
from qafast.prediction import Answer, Prediction

if TYPE_CHECKING:
    from qafast.bulk.job import predict_file
    from qafast.integrations.pipelines.pipeline import pipeline
    from qafast.reader import Reader
else:
    # Imported when first used, so that --help loads no numpy.
    _LATE = {
        "Reader": "qafast.reader",
        "pipeline": "qafast.integrations.pipelines.pipeline",
        "predict_file": "qafast.bulk.job",
    }

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module 'qafast' has no attribute {name!r}")
        return getattr(import_module(_LATE[name]), name)


__all__ = [
    "Answer",
    "BusyError",
    "DeviceError",
    "InputError",
    "ModelError",
    "OptionError",
    "Prediction",
    "QAFastError",
    "Reader",
    "pipeline",
    "predict_file",
]
