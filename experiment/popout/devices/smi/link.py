"""The UDP socket to iView X."""

import select
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from popout.devices.smi.datagrams import Reply, lines_of, parse_line
from popout.devices.smi.options import SmiOptions
from popout.devices.smi.timeline import Timeline
from popout.errors import TrackerError
from popout.runner.ports import host_us

_BUFFER_BYTES = 4 << 20  # the default holds only half a second at 500 Hz
_MOST_DATAGRAMS = 20_000  # in one read, so that even a flood cannot hold the frame loop for ever
_COMMAND_GAP_S = 0.012  # iView X wants 10 ms between set-up commands
_ASK_AGAIN_S = 0.25


class Link:
    """Sends commands, and sorts what arrives into ``replies`` and the ``timeline``."""

    def __init__(self, options: SmiOptions, trace: Callable[[str], None] | None):
        self._tracker = str(options.address), options.command_port
        self._trace = trace
        self.replies: deque[Reply] = deque(maxlen=256)
        self.timeline: Timeline | None = None  # until it is set, samples are another program's
        self.stranger: str | None = None  # the last other PC that sent to our port
        self.own_address = self._facing_address(), options.listen_port
        if self.own_address == self._tracker:
            raise TrackerError(
                "iView X runs on this PC, so command_port and listen_port must differ. "
                "Correct them in the rig's options."
            )
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        with suppress(OSError):  # macOS refuses a size that Linux would only reduce
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        try:
            self._socket.bind(self.own_address)
        except OSError as error:
            self.close()
            raise TrackerError(
                f"Cannot listen for iView X on port {options.listen_port}: {error.strerror}. "
                "Close the program that uses it, or change listen_port here and in iView X."
            ) from error
        self.buffer_bytes = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)

    def close(self) -> None:
        self._socket.close()

    def send(self, command: str) -> None:
        if self._trace:
            self._trace(f"> {command}")
        try:
            self._socket.sendto(f"{command}\n".encode("latin-1"), self._tracker)
        except OSError as error:
            raise self._unreachable(error) from error

    def receive(self) -> None:
        """Read all that has arrived, without waiting."""
        for _ in range(_MOST_DATAGRAMS):
            try:
                datagram, (sender, _) = self._socket.recvfrom(65536)
            except BlockingIOError:
                return
            except ConnectionResetError:  # Windows: an earlier command found the port closed
                continue
            except OSError as error:
                raise self._unreachable(error) from error
            if sender != self._tracker[0]:
                self.stranger = sender
                continue
            for line in lines_of(datagram):
                if self._trace:
                    self._trace(f"< {line}")
                item = parse_line(line)
                if isinstance(item, Reply):
                    self.replies.append(item)
                elif item and self.timeline:
                    self.timeline.add(item, host_us())

    def wait(self, timeout_s: float, until: Callable[[], object] = lambda: False) -> bool:
        """Keep receiving until the condition holds or the time is up; tell which."""
        deadline_us = host_us() + timeout_s * 1e6
        while True:
            left_s = (deadline_us - host_us()) / 1e6
            self.receive()
            if until():
                return True
            if left_s <= 0:
                return False
            select.select([self._socket], [], [], max(0, (deadline_us - host_us()) / 1e6))

    def tell(self, *commands: str) -> None:
        """Send commands that do no harm twice, and repeat each one that is not echoed."""
        for command in commands:
            self.replies.clear()
            for _ in range(2):
                self.send(command)
                self.wait(_COMMAND_GAP_S)
                if self._reply_to(command):
                    break

    def ask(
        self, command: str, timeout_s: float, answers: Callable[[Reply], object] = lambda _: True
    ) -> Reply | None:
        """Repeat a question until it is answered, or return None when the time is up."""
        self.receive()
        self.replies.clear()
        for _ in range(max(1, round(timeout_s / _ASK_AGAIN_S))):
            self.send(command)
            if self.wait(_ASK_AGAIN_S, lambda: self._reply_to(command, answers)):
                self.wait(_COMMAND_GAP_S)
                break
        return self._reply_to(command, answers)

    def _reply_to(
        self, command: str, answers: Callable[[Reply], object] = lambda _: True
    ) -> Reply | None:
        return next((r for r in self.replies if command.startswith(r.name) and answers(r)), None)

    def _facing_address(self) -> str:
        """Find our address on the tracker's network, to listen on no other. Sends nothing."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            try:
                probe.connect(self._tracker)
            except OSError as error:
                raise self._unreachable(error) from error
            return str(probe.getsockname()[0])

    def _unreachable(self, error: OSError) -> TrackerError:
        return TrackerError(
            f"Cannot reach iView X at {self._tracker[0]}: {error.strerror}. "
            "Check the cable, and the address in the rig's options."
        )
