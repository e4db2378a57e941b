"""A console in its own process, and a browser to look at it."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from popout.console.app import make_app
from popout.runner.inbox import send
from popout.runner.ports import Command
from popout.sessions.participant import Participant
from support import command_line, wait_for

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
QUICK = ("blank_ms=300", "feedback_ms=100", "move_ms=50", "settle_ms=50", "measure_ms=50")
TOKEN, PORT = "the-token", 8123
ORIGIN = f"http://127.0.0.1:{PORT}"


class Client:
    """Asks a console in this process, as its own page does."""

    def __init__(self, study):
        self.raw = make_app(study, TOKEN, PORT).test_client()

    def get(self, path):
        return self.raw.get(f"/{TOKEN}/{path}", base_url=ORIGIN, buffered=True)

    def post(self, path, body):
        headers = {"Origin": ORIGIN}
        return self.raw.post(f"/{TOKEN}/{path}", base_url=ORIGIN, json=body, headers=headers)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@contextmanager
def console(study, env=None):
    """Yield the process and the page's address."""
    command = command_line(study, "console", "--no-browser")
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, env=env
    ) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


@contextmanager
def stopping_sessions(study):
    """A session outlives its console, so one that a failed test leaves must be told to stop."""
    try:
        yield
    finally:
        for data, name in study.running():
            send(study, Participant.at(study, data, name), Command("quit"))
        wait_for(lambda: not study.running())


@contextmanager
def browser_page(env=None, size=(1440, 900), arguments=()):
    """Headless, unless ``env`` names a screen. A script error or a blocked request fails it."""
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM,
            headless=env is None,
            env=env or dict(os.environ),
            args=["--no-sandbox", "--disable-background-networking", "--disable-gpu", *arguments],
        )
        viewport = {"width": size[0], "height": size[1]}
        page = browser.new_page(no_viewport=True) if env else browser.new_page(viewport=viewport)
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        try:
            yield page
        finally:
            browser.close()
    assert not faults
