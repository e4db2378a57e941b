"""Answer only the console's own page."""

import secrets

from flask import Flask, Response, abort, request

#: Scripts and styles come from the console's own files, never from text in the page.
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
#: A report holds its own styles and pictures. As a stranger to the console, it cannot command it.
REPORT_POLICY = (
    "sandbox allow-downloads; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
)


def protect(app: Flask, token: str, port: int) -> None:
    """The token begins every path. A cookie would also go to other servers on this computer."""
    suffix = "" if port == 80 else f":{port}"
    hosts = (f"127.0.0.1{suffix}", f"localhost{suffix}")

    @app.before_request
    def admit() -> None:
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        if host not in hosts:
            abort(403, "The console answers only at its own address.")
        reading = request.method in ("GET", "HEAD")
        if origin != f"http://{host}" and not (reading and origin is None):
            abort(403, "The console takes commands only from its own page.")
        given = request.path.removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, "Open the whole address that `popout console` printed.")

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", PAGE_POLICY)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response
