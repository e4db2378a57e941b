"""A stand-in for a Minolta CS-100A on loopback, for PsychoPy's real driver to talk to."""

import socketserver
import threading
from contextlib import contextmanager

# A pseudo-terminal refuses the meter's seven-bit framing, so the serial line is a socket.
# Neither this meter nor a virtual screen needs the waits that real ones do.
_AT_START_UP = """
import types, serial, popout.cli.patches, psychopy_minolta.minolta
serial.Serial = serial.serial_for_url
psychopy_minolta.minolta.time = types.SimpleNamespace(sleep=lambda seconds: None)
popout.cli.patches.SETTLE_US = 50_000
"""


@contextmanager
def cs100a(folder, answer):
    """Yield the command's options and its environment. ``answer()`` replies to each measurement."""

    class Meter(socketserver.StreamRequestHandler):
        def handle(self):
            for request in self.rfile:
                reply = answer() if request.startswith(b"MES") else "OK00"
                self.wfile.write(f"{reply}\r\n".encode())

    (folder / "sitecustomize.py").write_text(_AT_START_UP, encoding="utf-8")
    with socketserver.TCPServer(("127.0.0.1", 0), Meter) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            port = f"socket://127.0.0.1:{server.server_address[1]}"
            yield ["--photometer", "cs100a", "--port", port], {"PYTHONPATH": str(folder)}
        finally:
            server.shutdown()
