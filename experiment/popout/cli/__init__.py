"""The command line. Commands import what they need when they run, so that help is quick."""

import io
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path

import click

from popout.cli.failures import explain
from popout.cli.options import STUDY_ROOT

COMMANDS = (
    *("init", "stimuli", "dry-run", "monitor", "check", "run", "console", "status", "verify"),
    *("fetch", "withdraw", "tune", "analyse", "export", "score"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"popout.cli.commands.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and (close := get_close_matches(args[0].lower(), COMMANDS, 1)):
            ctx.fail(f"There is no command {args[0]!r}. Did you mean {close[0]}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            raise click.ClickException(explain(error, ctx.meta.get(STUDY_ROOT))) from error


@click.group(cls=_Commands, invoke_without_command=True)
@click.option(
    "--study",
    type=click.Path(file_okay=False, path_type=Path),
    help="The study folder.  [default: the current folder]",
)
@click.version_option(package_name="popout")
@click.pass_context
def main(ctx: click.Context, study: Path | None) -> None:
    """Run, analyse and model the eye-tracking experiment of Berga et al. 2019.

    With no command, the operator's console opens.
    """
    # Idle BLAS threads spin, which takes a core from the frame loop and from our own workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe cannot take every letter
        sys.stdout.reconfigure(errors="replace")
    if study:
        ctx.meta[STUDY_ROOT] = study
    if ctx.invoked_subcommand is None:
        from popout.cli.commands.console import command

        with command.make_context("console", [], parent=ctx) as console:
            command.invoke(console)
