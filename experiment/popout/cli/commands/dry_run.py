"""``popout dry-run``."""

import click

from popout.cli.options import pilot_options, rig_option, study_option
from popout.study import StudyFolder


@click.command("dry-run")
@click.option("--participant", metavar="ID", help="[default: an unfinished one, or a new one]")
@click.option("--participants", "count", type=click.IntRange(1, 10_000), help="How many to run.")
@click.option("--seed", type=click.IntRange(min=0), help="[default: the protocol's seed]")
@click.option("--rate", type=click.FloatRange(50, 2000), metavar="HZ", help="[default: 50]")
@click.option("--watch", is_flag=True, help="Run in real time, in the real window.")
@click.option("--no-report", is_flag=True, help="Do not analyse afterwards.")
@rig_option
@pilot_options
@study_option
def command(
    study: StudyFolder,
    participant: str | None,
    count: int | None,
    seed: int | None,
    rate: float | None,
    watch: bool,
    no_report: bool,
    rig_name: str | None,
    overrides: list[str],
) -> None:
    """Run a simulated participant, with no screen and no tracker."""
    from popout.cli.simulated_run import Request, choose_ids, run

    if participant is not None and count:
        raise click.UsageError("Give --participant or --participants, not both.")
    overrides += [] if seed is None else [f"seed={seed}"]
    overrides += [] if rate is None else [f"rig.sample_rate_hz={rate}"]
    ids = choose_ids(study, count or 1) if participant is None else [participant]
    if run(study, ids, Request(rig_name, overrides, watch)) and not no_report:
        from popout.cli.batch import collect_rarely

        collect_rarely()
        from popout.analysis.report import write_report

        click.echo(f"The report on the simulated data is {write_report(study, 'simulated')}")
