"""Drive a session in the real window, as a person with a mouse and a keyboard would."""

import subprocess
from contextlib import closing, contextmanager

from PIL import ImageGrab
from Xlib.display import Display
from Xlib.protocol.event import ClientMessage

from popout.sessions.participant import Participant
from popout.sessions.record import Record
from support import command_line, wait_for


class Driver:
    def __init__(self, process, env, record_folder):
        self.process, self.env, self.folder = process, env, record_folder
        self._seen = 0

    @property
    def record(self):
        return Record(self.folder)

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.env, check=True)

    def ask_to_close(self):
        """Send what a window manager sends when a window's close button is clicked."""
        with closing(Display(self.env["DISPLAY"])) as display:
            protocols, delete = map(display.intern_atom, ("WM_PROTOCOLS", "WM_DELETE_WINDOW"))
            for window in display.screen().root.query_tree().children:
                data = 32, [delete, 0, 0, 0, 0]
                window.send_event(ClientMessage(window=window, client_type=protocols, data=data))
            display.sync()

    def screenshot(self):
        return ImageGrab.grab(xdisplay=self.env["DISPLAY"]).convert("RGB")

    def expect(self, event, **fields):
        """Wait for the next event of this kind."""

        def find():
            ended = self.process.poll() is not None
            record = self.record
            for found in record.events[self._seen :] if record.exists else ():
                if found["event"] == event and fields.items() <= found.items():
                    return found
            assert not ended, self.process.stdout.read()
            return None

        found = wait_for(find, timeout_s=90)
        self._seen = found["n"]
        return found

    def dismiss(self, slide):
        self.expect("screen", name=slide)
        self.xdotool("key", "space")

    def finish(self):
        output = self.process.communicate(timeout=60)[0]
        assert "Traceback" not in output, output
        return output


def mouse_session(study, env, *arguments, participant="m1"):
    person = Participant.at(study, "simulated", participant)
    return session(study, env, person, "--rig", "mouse", *arguments)


@contextmanager
def session(study, env, person, *arguments):
    """Run session 1, and kill it at the end if it is still running."""
    command = command_line(study, "run", "--participant", person.id, "--session", 1, *arguments)
    with subprocess.Popen(
        command,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            yield Driver(process, env, person.session_folder("1"))
        finally:
            process.kill()
