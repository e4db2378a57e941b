"""What the records and the manifest say about each trial, as a table."""

from collections.abc import Iterator, Mapping
from typing import Any, get_type_hints

import pandas as pd

from popout.analysis.events import Window
from popout.analysis.images import Image
from popout.sessions.record import Record
from popout.sessions.trials import Trial

COMPLETED = ("viewed", "found", "absent_key", "timed_out")

_DTYPES: dict[Any, Any] = {
    int: "int64",
    int | None: "Int64",
    float: float,
    float | None: float,
    bool: bool,
    bool | None: "boolean",
    str: str,
}
_COLUMNS = {
    "participant": str,
    "session": str,
    **{name: _DTYPES[hint] for name, hint in get_type_hints(Trial).items()},
    "stimulus_set": str,
    "image": str,
    "type_name": str,
    "psi": float,
    "contrast": float,
    "paper_contrast": float,
    "difficulty": object,
    "n_items": float,
    "width_px": "int64",
    "height_px": "int64",
    "image_px": "int64",
    "target_x_px": float,
    "target_y_px": float,
    "px_per_deg": float,
    "pupil_unit": str,
    "onset_shift_ms": float,
    "completed": bool,
    "marked": bool,
    "high_loss": bool,
}
#: The manifest's column for what Table 4 of the paper calls contrast, if not ``level_value``.
_PAPER_CONTRAST = {0: "contrast", 3: "contrast", 6: "n_items", 7: "n_items"}


def trial_rows(
    record: Record, windows: list[Window], images: Mapping[tuple[str, str], Image]
) -> Iterator[dict[str, Any]]:
    set_id = record.header["stimulus_set"]
    marked = {event["trial"] for event in record.named("mark")}
    shifts_ms = {w.row: (w.onset_us - (w.trial.onset_tracker_us or 0)) / 1000 for w in windows}
    session = {
        "participant": record.participant.id,
        "session": record.session,
        "stimulus_set": set_id,
        "px_per_deg": record.header["screen"]["px_per_deg"],
        "pupil_unit": next((run["tracker"]["pupil_unit"] for run in record.runs), ""),
    }
    for row, trial in enumerate(record.trials):
        image = images[set_id, trial.stimulus]
        entry = image.entry
        target_x_px, target_y_px = box.centre if (box := entry.target_box) else (None, None)
        yield {
            **session,
            **trial._asdict(),
            "image": image.name,
            "type_name": entry.type_name,
            "psi": entry.psi,
            "contrast": entry.contrast,
            "paper_contrast": getattr(entry, _PAPER_CONTRAST.get(entry.type, "level_value")),
            "difficulty": entry.difficulty,
            "n_items": entry.n_items,
            "width_px": entry.width_px,
            "height_px": entry.height_px,
            "image_px": entry.width_px * entry.height_px,
            "target_x_px": target_x_px,
            "target_y_px": target_y_px,
            "onset_shift_ms": shifts_ms.get(row),
            "completed": trial.outcome in COMPLETED,
            "marked": trial.trial in marked,
            "high_loss": (trial.loss_share or 0) > record.protocol.usable.max_loss_share,
        }


def trial_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Every column has its type even when there is no row."""
    return pd.DataFrame(
        {
            name: pd.Series([row[name] for row in rows], dtype=dtype)
            for name, dtype in _COLUMNS.items()
        }
    )
