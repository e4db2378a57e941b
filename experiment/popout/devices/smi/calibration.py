"""iView X's own calibration and validation, with the targets drawn by us."""

from typing import Any

from popout.devices.smi.datagrams import Reply
from popout.devices.smi.link import Link
from popout.devices.smi.options import SmiOptions
from popout.errors import TrackerError
from popout.geometry import Point, Screen
from popout.runner.ports import NativeCalibration, Stage, host_us

_ACCEPT_AGAIN_US = 400_000  # iView X ignores an accept while it has no steady gaze
_STRAGGLER_US = 500_000  # how long we wait for a line that should have come with another
_TRIES = 3
_CANCELLED = "cancelled"
_SILENT = "iView X did not start"
_LINE_LOST = "a calibration point was lost on the link"


def calibrate(link: Link, stage: Stage, screen: Screen, options: SmiOptions) -> NativeCalibration:
    # Wait for valid data, in a fixed order, and accept only when we say that the dot has settled.
    settings = "ET_CPA 0 1", "ET_CPA 1 0", "ET_CPA 2 0", "ET_CPA 3 0"
    size = f"ET_CSZ {screen.width_px} {screen.height_px}"
    for command in (size, *settings, f"ET_LEV {options.check_level}", "ET_DEF"):
        link.tell(command)
        if stage.tick().cancelled:
            return NativeCalibration(False, {"problem": _CANCELLED})
    for _ in range(_TRIES):
        walk = _Walk(link, stage, screen, options, options.calibration_points)
        problem = walk.run(f"ET_CAL {options.calibration_points}")
        if problem not in (_LINE_LOST, _SILENT):
            break
    if problem == _SILENT:
        raise TrackerError(
            "iView X does not start its calibration. Check that it is running and shows no "
            f"dialog, and that this tracker offers {options.calibration_points} points."
        )
    details: dict[str, Any] = {"points_px": walk.points_px}
    if not problem and options.native_validation:
        walk = _Walk(link, stage, screen, options, 0)
        trouble = walk.run("ET_VLS")
        details["validation"] = list(walk.results.values())
        if trouble == _CANCELLED:
            problem = trouble
        elif trouble:  # our own validation decides, so this one may fail
            details["validation_problem"] = trouble
    return NativeCalibration(not problem, details | ({"problem": problem} if problem else {}))


class _Walk:
    """One pass over the points that iView X names. A validation expects no number of them."""

    def __init__(self, link: Link, stage: Stage, screen: Screen, options: SmiOptions, count: int):
        self._link, self._stage, self._screen, self._options = link, stage, screen, options
        self._count = count
        self._positions: dict[int, Point] = {}
        self._wanted: int | None = None
        self._visited: set[int] = set()
        self._accepts_sent = self._accepts_heard = 0  # at the wanted point
        self._finished = False
        self._changed_us = host_us()
        self.results: dict[str, str] = {}

    @property
    def points_px(self) -> list[list[float]]:
        return [list(self._positions[i]) for i in sorted(self._visited & self._positions.keys())]

    def run(self, command: str) -> str | None:
        """Return what went wrong, if anything."""
        self._link.receive()
        self._link.replies.clear()
        self._link.send(command)
        problem: str | None = _CANCELLED
        try:
            problem = self._follow()
        finally:
            if problem:
                self._link.tell("ET_BRK")
        self._stage.show_dot(None)
        return problem

    def _follow(self) -> str | None:
        on_screen, accept_at_us = None, 0
        while not (frame := self._stage.tick()).cancelled:
            self._link.receive()
            while self._link.replies:
                if problem := self._hear(self._link.replies.popleft()):
                    return problem
            now_us = host_us()
            idle_us = now_us - self._changed_us
            if self._finished and self._count:
                return None if len(self.points_px) >= self._count else _LINE_LOST
            if self._finished or self.results:
                if len(self.results) == 2 or idle_us > _STRAGGLER_US:
                    return None if self.results else "iView X reported no result"
            elif self._wanted is None:
                if idle_us > self._options.reply_timeout_s * 1e6:
                    return _SILENT
            elif self._wanted not in self._positions:
                if idle_us > _STRAGGLER_US:
                    return _LINE_LOST
            elif self._wanted != on_screen:
                on_screen, accept_at_us = self._wanted, 0
                self._stage.show_dot(self._positions[on_screen])
            elif idle_us > self._options.point_timeout_s * 1e6:
                return f"iView X did not accept point {on_screen}; check that it sees the eyes"
            elif frame.settled and now_us >= accept_at_us:
                if self._took_last_point():
                    return None
                self._link.send("ET_ACC")
                self._accepts_sent += 1
                accept_at_us = now_us + _ACCEPT_AGAIN_US
        return _CANCELLED

    def _took_last_point(self) -> bool:
        """Tell that the calibration is over although its ET_FIN was lost.

        iView X sends ET_ACC when it takes a point, but may also echo ours. Echoes alone would
        number as many as we sent, or one fewer if one was lost.
        """
        heard, sent = self._accepts_heard, self._accepts_sent
        return 0 < self._count <= len(self.points_px) and heard not in (0, sent - 1, sent)

    def _hear(self, reply: Reply) -> str | None:
        width_px, height_px = self._screen.width_px, self._screen.height_px
        if reply.name == "ET_PNT" and (numbers := reply.numbers(3)):
            index, x_px, y_px = numbers
            if not (0 <= x_px <= width_px and 0 <= y_px <= height_px):
                return f"iView X put a point off the screen; set it to {width_px} x {height_px}"
            self._positions[int(index)] = x_px, y_px
        elif reply.name == "ET_CHG" and (numbers := reply.numbers(1)):
            if int(numbers[0]) != self._wanted:
                self._wanted, self._changed_us = int(numbers[0]), host_us()
                self._visited.add(self._wanted)
                self._accepts_sent = self._accepts_heard = 0
        elif reply.name == "ET_ACC" and self._accepts_sent:
            self._accepts_heard += 1
        elif reply.name == "ET_VLS" and reply.text and not self._count:
            self.results[reply.text.split()[0]] = reply.text
            self._changed_us = host_us()
        # Before the first point, these two are repeats that belong to the walk before.
        elif reply.name == "ET_FIN" and self._wanted is not None:
            self._finished, self._changed_us = True, host_us()
        elif reply.name == "ET_BRK" and self._wanted is not None:
            return "stopped in iView X"
        return None
