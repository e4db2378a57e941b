"""Serve the console on the loopback interface."""

import logging
import os
import secrets
import socket
from collections.abc import Callable

from waitress.server import create_server

from popout.console.app import make_app
from popout.errors import SetupError
from popout.study import StudyFolder


def listen(study: StudyFolder, port: int) -> tuple[str, Callable[[], None]]:
    """Return the page's address, which holds its token, and a call that serves until Ctrl-C."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SetupError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Leave out --port."
        ) from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        make_app(study, token, port), sockets=[listener], threads=6, max_request_body_size=100_000
    )
    return f"http://127.0.0.1:{port}/{token}/", server.run
