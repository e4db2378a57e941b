"""A stand-in for a Minolta CS-100A on loopback, for PsychoPy's real driver to talk to."""

import socketserver
import threading
from contextlib import contextmanager

# A pseudo-terminal refuses the meter's seven-bit framing, so the serial line is a socket.
_SERIAL_OVER_SOCKET = "import serial\nserial.Serial = serial.serial_for_url\n"


@contextmanager
def cs100a(folder, answer):
    """Yield the command's options and its environment. ``answer()`` replies to each measurement."""

    class Meter(socketserver.StreamRequestHandler):
        def handle(self):
            for request in self.rfile:
                reply = answer() if request.startswith(b"MES") else "OK00"
                self.wfile.write(f"{reply}\r\n".encode())

    (folder / "sitecustomize.py").write_text(_SERIAL_OVER_SOCKET, encoding="utf-8")
    with socketserver.TCPServer(("127.0.0.1", 0), Meter) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            port = f"socket://127.0.0.1:{server.server_address[1]}"
            yield ["--photometer", "cs100a", "--port", port], {"PYTHONPATH": str(folder)}
        finally:
            server.shutdown()
