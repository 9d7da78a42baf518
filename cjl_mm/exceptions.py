"""Errors that a user can fix. Each message is one line: the file, the cause, the remedy."""


class CJLError(Exception):
    """Base of every error that the commands print without a traceback."""


class FilmError(CJLError):
    """A film cannot be read, or is not one that the model can work on."""


class LabelError(CJLError):
    """A label file or a result file cannot be read."""


class SchemaError(CJLError):
    """A landmark schema is malformed, or lacks a landmark that was asked for."""


class DataError(CJLError):
    """A data set is missing, incomplete or cannot be downloaded."""


class ConfigError(CJLError):
    """The parts of a config do not fit together."""


class ModelError(CJLError):
    """Weights or a model folder cannot be loaded."""


class RunError(CJLError):
    """One run of a benchmark cannot be finished."""


class DeviceError(CJLError):
    """A GPU is missing, cannot be used, or computes wrong results."""


class TrainingError(CJLError):
    """Training diverged, or one of its processes was killed."""
