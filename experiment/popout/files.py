"""Reading text within a size limit, and writing files that are whole or absent."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from popout.errors import InputError


def read_text(path: Path, limit_mb: float) -> str:
    """Read a UTF-8 file, with or without a byte-order mark."""
    try:
        if path.stat().st_size > limit_mb * 1e6:
            raise InputError(f"{path} is larger than the limit of {limit_mb:g} MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. "
            'Save it again as UTF-8 (in Excel: "CSV UTF-8").'
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def write_whole(path: Path, text: str) -> None:
    """Write and sync a file, so that a crash leaves either all of it or what was there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("w", encoding="utf-8", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def write_json(path: Path, content: Any) -> None:
    write_whole(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def sha256_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
