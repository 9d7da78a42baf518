"""How the commands and the launchers tell a user what went wrong."""

import errno
import sys
from collections.abc import Callable

from cjl_mm.exceptions import CJLError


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
        print(f"error: {explanation}", file=sys.stderr)
        return 1


def _explain(error: BaseException | None) -> str | None:
    # MMEngine wraps errors that are raised while it builds a component.
    while error is not None:
        if isinstance(error, CJLError):
            return str(error)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return f"the results cannot be written ({error.strerror}); make room and run it again"
        if isinstance(error, OSError) and error.filename:
            return f"{error.filename}: {error.strerror}; check the path and its permissions"
        if isinstance(error, ImportError) and any(
            library in str(error) for library in ("libGL.", "libglib", "libgthread", "libxcb")
        ):
            return f"OpenCV cannot load ({error}); run: apt-get install libgl1 libglib2.0-0"
        error = error.__cause__ or error.__context__
    return None
