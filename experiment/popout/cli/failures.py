"""Turn any failure into a plain message, and keep its details in the study's ``logs``."""

import errno
import sys
import traceback
from datetime import datetime
from pathlib import Path

from popout.errors import InputError, PopoutError, SetupError
from popout.study import StudyFolder


def explain(error: Exception, study_root: Path | None) -> str:
    if isinstance(error, InputError | SetupError):
        return str(error)
    if isinstance(error, PopoutError):
        message = str(error)
    elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        message = (
            f"Cannot write: {error.strerror}. What was written so far is safe. "
            "Free some space on the disk, then give the same command again."
        )
    elif isinstance(error, OSError) and error.filename:
        message = f"Cannot use {error.filename}: {error.strerror}."
    else:
        message = f"popout met a fault that it does not know: {type(error).__name__}: {error}"
    log = _write_log(error, StudyFolder(study_root)) if study_root else None
    return f"{message}\nThe details are in {log}." if log else message


def _write_log(error: Exception, study: StudyFolder) -> Path | None:
    path = study.logs / f"{datetime.now():%Y-%m-%d_%H%M%S_%f}.log"
    text = f"popout {' '.join(sys.argv[1:])}\n\n{''.join(traceback.format_exception(error))}"
    try:
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError:  # a full disk must not hide the message
        return None
    return path
