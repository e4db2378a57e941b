"""Trials, as the events tell them, and ``trials.tsv``."""

from collections.abc import Iterable
from typing import NamedTuple

from popout.geometry import Box
from popout.sessions.event_log import Event

#: A trial is told by these three, each of which holds some of its columns.
TRIAL_EVENTS = ("image_due", "onset", "trial_end")


class Trial(NamedTuple):
    """One image shown. docs/data.md gives every column. What a crash hid is None."""

    trial: int
    block: str
    stimulus: str
    task: str  # free_viewing, search or training
    outcome: str = "interrupted"  # or viewed, found, absent_key, skipped, timed_out
    blank_ms: float | None = None
    shown_ms: float | None = None
    type: int = 0
    subtype: str = ""
    level: int = 0
    target_present: bool = False
    discriminable: bool = True
    correct: bool | None = None
    first_entry_ms: float | None = None
    dwell_start_ms: float | None = None
    dwell_end_ms: float | None = None
    key_ms: float | None = None
    on_target_at_onset: bool | None = None
    start_distance_deg: float | None = None
    near_miss: bool = False
    cue_ms: float | None = None
    frames: int | None = None
    late_frames: int | None = None
    loss_share: float | None = None
    eye: str = ""
    gaze_file: str = ""
    first_seq: int = 0
    last_seq: int | None = None
    sample_period_us: float = 0
    onset_host_us: int | None = None
    onset_tracker_us: int | None = None
    offset_tracker_us: int | None = None
    origin_x_px: int = 0
    origin_y_px: int = 0
    box_left_px: float | None = None
    box_top_px: float | None = None
    box_right_px: float | None = None
    box_bottom_px: float | None = None
    image_sha256: str = ""

    @property
    def searched(self) -> bool:
        return self.task != "free_viewing"

    @property
    def trigger_box_px(self) -> Box | None:
        """In screen pixels; None in free viewing and where there is no target."""
        edges = self.box_left_px, self.box_top_px, self.box_right_px, self.box_bottom_px
        known = [edge for edge in edges if edge is not None]
        return Box(*known) if known else None


_COLUMNS = frozenset(Trial._fields)


def trials_from(events: Iterable[Event]) -> list[Trial]:
    """An image that was due and never ended may have been seen, so it is ``interrupted``."""
    told: dict[int, Event] = {}
    for event in events:
        if event["event"] in TRIAL_EVENTS:
            told.setdefault(event["trial"], {}).update(event)
    return [Trial(**{k: v for k, v in merged.items() if k in _COLUMNS}) for merged in told.values()]


def format_trials(trials: Iterable[Trial], header: bool = True) -> str:
    from popout.tables import format_rows

    return format_rows([Trial._fields, *trials] if header else trials, delimiter="\t")


def is_correct(outcome: str, target_present: bool, discriminable: bool) -> bool | None:
    """Neither answer is an error when the target looks like a distractor."""
    if outcome not in ("found", "absent_key", "timed_out") or (
        target_present and not discriminable
    ):
        return None
    return outcome == ("found" if target_present else "absent_key")
