"""How the commands and the launchers tell a user what went wrong."""

import errno
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cjl_mm.exceptions import CJLError

_ONLY_IN_THE_FULL_INSTALL = ("mmcv", "mmengine", "onnx", "safetensors", "timm", "torch")
# With --processes, each worker writes its error into this folder, and the parent prints it once.
ERRORS_VARIABLE = "CJL_ERRORS_FOLDER"


def run_reporting_errors(job: Callable[[], int | None], debug: bool) -> int:
    """Run a job and return its exit status. An error that the user can fix becomes one line."""
    try:
        return job() or 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        explanation = None if debug else _explain(error)
        if explanation is None:
            raise
        if folder := os.environ.get(ERRORS_VARIABLE):
            Path(folder, str(os.getpid())).write_text(explanation, "utf-8", "backslashreplace")
        else:
            print(f"error: {explanation}", file=sys.stderr)
        return 1


@contextmanager
def exiting_when_terminated() -> Iterator[None]:
    """Turn SIGTERM into an orderly exit, which still writes the tables."""
    if threading.current_thread() is not threading.main_thread():  # only that one may ask
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _explain(error: BaseException | None) -> str | None:
    # MMEngine wraps errors that are raised while it builds a component.
    while error is not None:
        if isinstance(error, CJLError):
            return str(error)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return f"the results cannot be written ({error.strerror}); make room and run it again"
        if isinstance(error, OSError) and error.filename:
            return f"{error.filename}: {error.strerror}; check the path and its permissions"
        if isinstance(error, ModuleNotFoundError) and error.name in _ONLY_IN_THE_FULL_INSTALL:
            return (
                f"this needs the full install, which has {error.name}; run `pip uninstall "
                "cjl_mm_lite`, and then `pip install .` in a checkout"
            )
        if isinstance(error, ImportError) and any(
            library in str(error) for library in ("libGL.", "libglib", "libgthread", "libxcb")
        ):
            return f"OpenCV cannot load ({error}); run: apt-get install libgl1 libglib2.0-0"
        error = error.__cause__ or error.__context__
    return None
