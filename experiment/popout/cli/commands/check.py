"""``popout check``."""

from pathlib import Path

import click

from popout.cli.options import rig_option, study_option
from popout.errors import SetupError
from popout.study import StudyFolder


@click.command("check")
@study_option
@rig_option
@click.option(
    "--seconds",
    type=click.FloatRange(0.5, 600),
    help="How long to time flips and samples.  [default: 3, or 1 if no tracker answers]",
)
@click.option(
    "--save-exchange",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add the raw exchange with the tracker, and the findings, to this file.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(
    study: StudyFolder,
    rig_name: str | None,
    seconds: float | None,
    save_exchange: Path | None,
    as_json: bool,
) -> None:
    """Check the rig and the study before a participant comes."""
    import json

    from popout.cli.checking import check_all, exchange_file, take_stdout
    from popout.runner.checks import format_findings

    rig = study.rig(rig_name)
    with take_stdout() as out, exchange_file(save_exchange, rig) as trace:
        findings = check_all(study, rig, seconds, trace)
        failed, table = sum(not finding.passed for finding in findings), format_findings(findings)
        if trace:
            trace(f"findings\n{table}")
        if as_json:
            rows = [finding._asdict() for finding in findings]
            click.echo(json.dumps({"rig": rig.name, "passed": not failed, "findings": rows}), out)
        else:
            click.echo(f"{table}\n", out)
            if save_exchange:
                click.echo(f"The exchange with the tracker is in {save_exchange}", out)
            if not failed:
                click.echo(f"All {len(findings)} checks passed: rig {rig.name} is ready.", out)
    if failed:
        raise SetupError(f"{failed} of {len(findings)} checks failed: rig {rig.name} is not ready.")
