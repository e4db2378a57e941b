"""``popout console``."""

import sys

import click

from popout.cli.options import study_option
from popout.study import StudyFolder


@click.command("console")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The port on 127.0.0.1.  [default: any free one]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@study_option
def command(study: StudyFolder, port: int, no_browser: bool) -> None:
    """Open the operator's page in a browser.

    It can be reached from this computer only. A session goes on when the console is closed.
    """
    import threading
    import webbrowser

    from popout.console.server import listen

    address, serve = listen(study, port)
    click.echo(f"The console is at {address}")
    click.echo("Ctrl-C closes it. A running session goes on.")
    if not no_browser and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    serve()
