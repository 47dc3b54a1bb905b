"""Everything that a caller can get wrong."""


class QAFastError(Exception):
    """Base of every error that qafast raises on purpose."""


class InputError(QAFastError, ValueError):
    """A question, a context or a data file cannot be used."""


class OptionError(QAFastError, ValueError):
    """An option has a value that makes no sense."""


class ModelError(QAFastError):
    """A model folder or a training run is missing, damaged or too new."""


class DeviceError(QAFastError):
    """The device that was asked for cannot run the model."""


class BusyError(QAFastError):
    """Too many questions are waiting. The same one may be asked again later."""
