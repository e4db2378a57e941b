"""``popout analyse``, report included, against the time that its data took to record."""

import shutil
from pathlib import Path

from measure import Result, new_study, run_popout
from popout.sessions.participant import participants

PARTICIPANTS = 34  # as in the paper
SIMULATED = 4  # the others are copies of these, under new IDs


def grow(study, count):
    """Copy participants until there are ``count``; gaze files are linked, to spare the disk."""
    people = participants(study, "simulated")
    for number in range(len(people), count):
        source = people[number % len(people)].folder
        copy = source.with_name(f"sub-copy{number:03}")
        shutil.copytree(source, copy, copy_function=_link)


def _link(source, target):
    Path(target).hardlink_to(source)


def recorded_s(study):
    records = (record for person in participants(study, "simulated") for record in person.records())
    return sum(r.events[-1]["host_us"] - r.events[0]["host_us"] for r in records) / 1e6


def analyse(study, count):
    grow(study, count)
    return run_popout(study, "analyse", "--data", "simulated")


def run():
    with new_study() as study:
        run_popout(study, "dry-run", "--no-report")
        one = analyse(study, 1)
        yield Result("analyse, 1 participant", one.wall_s, "s", detail=f"{one.cpu_s:.1f} s of CPU")
        run_popout(study, "dry-run", "--participants", SIMULATED, "--no-report")
        usual = analyse(study, PARTICIPANTS)
        total_s = recorded_s(study)
        yield Result(
            f"analyse, {PARTICIPANTS} participants at 50 Hz, against the recorded time",
            total_s / usual.wall_s,
            "x",
            at_least=1500,
            detail=f"{total_s / 3600:.1f} h in {usual.wall_s:.1f} s ({usual.cpu_s:.1f} s of CPU)",
        )
        large = analyse(study, 10 * PARTICIPANTS)
        yield Result(
            "analyse, time for ten times the participants",
            large.wall_s / usual.wall_s,
            "x",
            at_most=10,
            detail=f"{large.wall_s:.1f} s ({large.cpu_s:.1f} s of CPU), {large.peak_mb:.0f} MB",
        )
    with new_study() as study:
        run_popout(study, "dry-run", "--rate", 1000, "--no-report")
        fast = analyse(study, PARTICIPANTS)
        yield Result(
            f"analyse, peak memory for {PARTICIPANTS} participants at 1000 Hz",
            fast.peak_mb,
            "MB",
            at_most=2000,
            detail=f"{fast.wall_s:.1f} s ({fast.cpu_s:.1f} s of CPU)",
        )
