"""``popout tune``: its speed beside a dry run's, and how often it recovers a planted threshold."""

from measure import Result, new_study, run_popout
from planted_pilots import recovers


def run():
    with new_study() as study:
        run_popout(study, "stimuli", "generate")
        dry_s = min(run_popout(study, "dry-run", "--no-report").wall_s for _ in range(4))
        grid = [f"--dwell-ms={300 + 100 * step}" for step in range(10)]
        grid += [f"--margin-deg={0.25 * step}" for step in range(10)]
        tune_s = min(run_popout(study, "tune", "--data=simulated", *grid).wall_s for _ in range(2))
    yield Result(
        "`tune`, 100 settings over four participants at 50 Hz, page included",
        tune_s / dry_s,
        "dry runs",
        at_most=5,
        detail=f"{tune_s:.1f} s; one `dry-run --no-report` takes {dry_s:.1f} s",
    )
    yield Result(
        "Pilots whose 95 % interval holds the threshold planted in the observer",
        sum(map(recovers, range(100))),
        "of 100",
        at_least=90,
        detail="orientation contrast; four participants, so 28 trials, in each",
    )
