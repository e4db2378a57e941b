"""A stand-in for iView X, on loopback and in its own process.

In a test: ``with iview_x(folder, tabs=True) as server``, then put ``server.options`` in the rig.
By hand, on the shipped rig's ports: ``python tests/standin_smi.py FOLDER '{"rate_hz": 50}'``.
FOLDER is its disk. It gets the saved files, as text, and ``commands.log``.
"""

import json
import random
import select
import shlex
import socket
import subprocess
import sys
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from standin_gaze import Participant, Planted, calibration_points, now_us

LOOPBACK = "127.0.0.1"


@dataclass(kw_only=True)
class Behaviour(Planted):
    command_port: int = 4444
    listen_port: int = 5555
    echoes: bool = True
    tabs: bool = False
    averaged: bool = False  # both eyes carry the same gaze, and loss shows only in the diameter
    validation: str = "walk"  # walk: new points first; direct: results at once; none: no reply
    unanswered: tuple = ()  # commands that get neither an echo nor a reply
    time_token: str = "us"  # what %TU gives: us, ms, or nothing
    ignored_accepts: int = 0  # at each point
    echoes_accepts: bool = False
    hurries: bool = False  # it takes every point at once, unasked
    streams: bool = True
    lose_once: tuple = ()  # the first command or reply that starts with each of these
    lost: float = 0  # these four are shares of the samples
    duplicated: float = 0
    reordered: float = 0
    garbled: float = 0


class Server:
    def __init__(self, folder, behaviour):
        self.folder, self.behaviour = folder, behaviour
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind((LOOPBACK, behaviour.command_port))
        self.log = (folder / "commands.log").open("ab", buffering=0)
        self.participant = Participant(behaviour)
        self.random = random.Random(behaviour.seed)
        self.to_lose = list(behaviour.lose_once)
        self.outbox = deque()
        self.delayed = None
        self.format = "%TS %SX %SY"  # left over from some other program
        self.size = 1024, 768
        self.buffer, self.recording, self.trial = [], False, 1
        self.points, self.point, self.accepts, self.validating = [], 0, 0, False

    def serve(self):
        participant = self.participant
        while now_us() < participant.dies_at_us or self.outbox:
            due_us = [now_us() + 50_000, *([self.outbox[0][0]] if self.outbox else [])]
            if participant.next_us is not None:
                due_us.append(self.behaviour.host_us(participant.next_us))
            wait_s = max(0, min(due_us) - now_us()) / 1e6
            select.select([self.socket], [], [], wait_s)
            # Commands first: if this process was starved, its gaze must not lag behind the dot.
            until_us = now_us()
            while select.select([self.socket], [], [], 0)[0]:
                self.obey(self.socket.recv(65536))
            for sample in participant.samples_until(until_us):
                self.stream(*sample)
            while self.outbox and self.outbox[0][0] <= now_us():
                self.socket.sendto(self.outbox.popleft()[1], (LOOPBACK, self.behaviour.listen_port))

    def encode(self, line):
        if self.behaviour.tabs:
            line = line.replace(" ", "\t", 1).replace(" ", "  ") + "\t\r"
        return f"{line}\n".encode("latin-1")

    def loses(self, line):
        for start in self.to_lose:
            if line.startswith(start):
                self.to_lose.remove(start)
                return True
        return False

    def say(self, *lines):
        self.outbox += [(0, self.encode(line)) for line in lines if not self.loses(line)]

    def stream(self, time_us, arrival_us, left, right):
        behaviour, chance = self.behaviour, self.random.random
        eyes = {"both": [left, right], "left": [left], "right": [right]}[behaviour.eyes]
        nowhere = self.participant.gaze_px if behaviour.averaged else (0, 0)
        fields = {
            "%TU": {"us": time_us, "ms": time_us // 1000, "nothing": ""}[behaviour.time_token],
            "%TS": time_us // 1000,
            "%ET": behaviour.eyes[0],
            "%SX": " ".join(f"{(eye or nowhere)[0]:.0f}" for eye in eyes),
            "%SY": " ".join(f"{(eye or nowhere)[1]:.0f}" for eye in eyes),
            "%DX": " ".join(f"{14.25 + i if eye else 0:.2f}" for i, eye in enumerate(eyes)),
            "%DY": " ".join("13.50" if eye else "0.00" for eye in eyes),
        }
        line = "ET_SPL " + " ".join(str(fields[token]) for token in self.format.split())
        if self.recording:
            self.buffer.append(f"{time_us}\tSMP\t{self.trial}")
        datagrams = [self.encode(line)]
        if chance() < behaviour.lost:
            datagrams, fate = [], "lost"
        elif chance() < behaviour.garbled:
            datagrams, fate = [self.garble(datagrams[0], time_us)], "garbled"
        else:
            datagrams, fate = datagrams * (1 + (chance() < behaviour.duplicated)), None
        if fate:
            self.log.write(f"# {fate} {time_us}\n".encode())
        if self.delayed is None and chance() < behaviour.reordered:
            self.delayed = datagrams
        else:
            self.outbox += [(arrival_us, d) for d in datagrams + (self.delayed or [])]
            self.delayed = None

    def garble(self, datagram, time_us):
        stamp, wrong = (
            str(time_us).encode(),
            self.random.choice([-1, 1]) * self.random.randint(1, 9),
        )
        return self.random.choice(
            [
                self.random.randbytes(40),
                datagram[: len(datagram) // 2],
                datagram.replace(b".", b"\xb0", 1),
                datagram.replace(stamp, stamp[1:]),
                datagram.replace(
                    stamp, b"%d" % (time_us + wrong * 10 ** self.random.randint(6, 9))
                ),
            ]
        )

    def obey(self, datagram):
        line = datagram.decode("latin-1")
        if not line.endswith("\n") or self.loses(line):
            return
        self.log.write(datagram)
        words = [word.strip('"') for word in shlex.split(line, posix=False)]
        if words[0] in self.behaviour.unanswered:
            return
        echoes = self.behaviour.echoes_accepts if words == ["ET_ACC"] else self.behaviour.echoes
        if echoes and words[0] not in ("ET_PNG", "ET_CAL"):
            self.say(line.strip())
        match words:
            case ["ET_PNG"]:
                self.say("ET_PNG")
            case ["ET_SRT"]:
                self.say(f"ET_SRT {self.behaviour.rate_hz}")
            case ["ET_INF", what]:
                self.say("ET_INF " + {"dev": "RED stand-in", "ver": "2.8.43"}[what])
            case ["ET_CSZ", width, height]:
                self.size = int(width), int(height)
            case ["ET_FRM", tokens]:
                self.format = tokens
            case ["ET_STR"] if self.behaviour.streams:
                self.participant.start()
            case ["ET_EST"]:
                self.participant.stop()
                self.outbox += [(0, datagram) for datagram in self.delayed or []]
                self.delayed = None
            case ["ET_REC" | "ET_STP"]:
                self.recording = words[0] == "ET_REC"
            case ["ET_CLR"]:
                self.buffer, self.trial = [], 1
            case ["ET_INC"]:
                self.trial += 1
            case ["ET_REM", text]:
                self.participant.hear(text)
                if self.recording:
                    time_us = self.behaviour.tracker_us(now_us())
                    self.buffer.append(f"{time_us}\tMSG\t{self.trial}\t{text}")
            case ["ET_SAV", name]:
                path = self.folder / PureWindowsPath(name).name
                if not (self.recording or path.exists()):
                    path.write_text("\n".join(self.buffer), encoding="latin-1")
            case _:
                self.calibrate(words)

    def calibrate(self, words):
        results = (
            "ET_VLS left 9.1 8.2 12.2 0.31\xb0 0.22\xb0",
            "ET_VLS right 9.9 9.0 13.4 0.4\xb0 0.5\xb0",
        )[: 2 if self.behaviour.eyes == "both" else 1]
        match words:
            case ["ET_CAL", count]:
                self.say(f"ET_CAL {count}", "ET_CSZ {} {}".format(*self.size))
                self.walk(int(count), validating=False)
                while self.behaviour.hurries and self.points:
                    self.calibrate(["ET_ACC"])
            case ["ET_VLS"] if self.behaviour.validation == "walk":
                self.walk(4, validating=True)
            case ["ET_VLS"] if self.behaviour.validation == "direct":
                self.say(*results)
            case ["ET_BRK"]:
                self.points = []
            case ["ET_ACC"] if self.points:
                self.accepts += 1
                if self.accepts > self.behaviour.ignored_accepts:
                    self.point, self.accepts = self.point + 1, 0
                    if self.point <= len(self.points):
                        self.say("ET_ACC", f"ET_CHG {self.point}")
                    else:
                        self.say("ET_ACC", "ET_FIN 1", *(results if self.validating else ()))
                        self.points = []

    def walk(self, count, validating):
        self.points, self.validating = calibration_points(count, *self.size), validating
        self.point, self.accepts = 1, 0
        self.say(*(f"ET_PNT {i} {x} {y}" for i, (x, y) in enumerate(self.points, 1)))
        self.say("ET_CHG 1", "ET_CHG 1")


@dataclass
class Running:
    process: subprocess.Popen
    folder: Path
    planted: Behaviour
    options: dict  # for the rig

    def commands(self):
        return (self.folder / "commands.log").read_text(encoding="latin-1").splitlines()


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


@contextmanager
def iview_x(folder, **behaviour):
    behaviour = {"command_port": 0, "listen_port": free_port(), **behaviour}
    command = [sys.executable, __file__, str(folder), json.dumps(behaviour)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            ports = {"command_port": int(process.stdout.readline())}
            ports["listen_port"] = behaviour["listen_port"]
            yield Running(process, folder, Behaviour(**behaviour), {"address": LOOPBACK, **ports})
        finally:
            process.kill()


if __name__ == "__main__":
    disk = Path(sys.argv[1])
    disk.mkdir(parents=True, exist_ok=True)
    server = Server(disk, Behaviour(**json.loads(sys.argv[2] if sys.argv[2:] else "{}")))
    print(server.socket.getsockname()[1], flush=True)
    server.serve()
