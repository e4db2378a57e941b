import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console_page import ORIGIN, PORT, TOKEN, Client, console
from popout.cli.commands.run import command as run_command
from popout.console import app, forms
from popout.errors import InputError
from support import popout

WITHDRAWAL = "people/simulated/P07/withdrawal"


@pytest.mark.parametrize(
    ("token", "headers"),
    [
        ("", {"Origin": ORIGIN}),
        ("/wrong", {"Origin": ORIGIN}),
        ("/é", {"Origin": ORIGIN}),
        (f"/{TOKEN}x", {"Origin": ORIGIN}),
        (f"/{TOKEN}", {"Origin": "http://other.example"}),
        (f"/{TOKEN}", {"Origin": f"http://127.0.0.1:{PORT + 1}"}),
        (f"/{TOKEN}", {"Origin": "null"}),
        (f"/{TOKEN}", {"Host": f"other.example:{PORT}", "Origin": f"http://other.example:{PORT}"}),
    ],
)
def test_a_stranger_can_neither_read_nor_command(used_study, token, headers):
    raw, request = Client(used_study).raw, {"base_url": ORIGIN, "headers": headers}
    for path in ("", "now", "people/simulated", "static/main.js"):
        response = raw.get(f"{token}/{path}", **request)
        assert response.status_code == 403 and TOKEN not in response.text
    response = raw.post(f"{token}/{WITHDRAWAL}", json={"confirmation": "P07"}, **request)
    assert response.status_code == 403
    assert (used_study.tree("simulated") / "sub-P07").exists()


def test_a_withdrawal_needs_the_origin_and_the_id_typed_again(used_study):
    client, folder = Client(used_study), used_study.tree("simulated") / "sub-P07"
    unsigned = client.raw.post(f"/{TOKEN}/{WITHDRAWAL}", ORIGIN, json={"confirmation": "P07"})
    assert unsigned.status_code == 403
    assert client.get(WITHDRAWAL).json["listing"]
    assert client.post(WITHDRAWAL, {"confirmation": "P071"}).status_code == 400
    assert folder.exists()
    assert client.post(WITHDRAWAL, {"confirmation": "p07"}).status_code == 200
    assert not folder.exists()


def test_no_path_outside_the_study_is_served(used_study):
    outside = used_study.root.parent / "outside.txt"
    outside.write_text("not the study's", encoding="utf-8")
    results = used_study.results("simulated")
    results.mkdir(parents=True)
    (results / "report.html").write_text("the report", encoding="utf-8")
    (results / "link.txt").symlink_to(outside)
    client = Client(used_study)
    report = client.get("results/simulated/report.html")
    assert report.text == "the report" and "sandbox" in report.headers["Content-Security-Policy"]
    for path in (
        "results/simulated/../../../outside.txt",
        "results/simulated/..%2f..%2f..%2foutside.txt",
        "results/simulated/%2f" + outside.as_posix(),
        "results/simulated/link.txt",
        "results/simulated/a%00b",
        "results/../sessions/protocol.yaml",
        "static/..%2fapp.py",
        "people/simulated/..%2f..",
        "people/simulated/P07/sessions/1/images?stimulus=../../../outside.txt",
    ):
        response = client.get(path)
        assert response.status_code in (308, 400, 404), path
        assert "not the study's" not in response.text


def test_the_page_loads_only_its_own_files_and_builds_no_markup_from_text(empty_study):
    policy = Client(empty_study).get("").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    for path in (Path(app.__file__).parent / "static").iterdir():
        text = path.read_text(encoding="utf-8").replace("http://www.w3.org/2000/svg", "")
        assert not re.search(r"https?:|innerHTML|outerHTML|insertAdjacentHTML|eval\(", text), path


def test_it_listens_on_loopback_and_names_a_port_that_is_taken(empty_study):
    with console(empty_study) as (_, address):
        place = urlsplit(address)
        assert place.hostname == "127.0.0.1" and len(place.path) > 30
        with socket.create_connection((place.hostname, place.port)) as connection:
            connection.sendall(f"GET / HTTP/1.0\r\nHost: {place.netloc}\r\n\r\n".encode())
            assert b" 403 " in connection.recv(100)
        assert "Cannot listen" in popout(empty_study, "console", "--port", place.port, ok=False)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"participant": "<b>x</b>"}, "cannot be an ID"),
        ({"participant": "p07"}, "already enrolled"),
        ({"kind": "real", "rig": "smi-red"}, "without consent"),
        ({"kind": "real", "rig": "mouse", "consent": True}, "does not fit"),
        ({"kind": "pilot", "rig": "../mouse"}, "There is no"),
        ({"settings": "a\0b"}, "not text"),
        ({"reason": "x" * 3000}, "at most 2000"),
    ],
)
def test_a_bad_form_is_explained_and_starts_nothing(short_study, form, message):
    client = Client(short_study)
    response = client.post("jobs/session", {"kind": "dry", "participant": "a", "new": True} | form)
    assert response.status_code == 400 and message in response.text
    assert client.get("now").json["job"] is None


def test_nothing_starts_beside_a_session_and_nothing_is_sent_without_one(used_study):
    client = Client(used_study)
    assert "No session" in client.post("people/simulated/P07/commands", {"name": "quit"}).text
    with used_study.lock("run-simulated-p07"):
        assert "being run" in client.post("jobs/report", {"data": "simulated"}).text


@settings(max_examples=30)
@given(reason=st.sampled_from(["--pilot", "a b; c $(d)", '"', "-"]) | st.text(min_size=1))
def test_any_text_reaches_run_as_the_value_of_its_option(short_study, reason):
    values = {"kind": "real", "participant": "007", "new": True, "consent": True, "reason": reason}
    try:
        form = app.validate(forms.SessionForm, values, str)
    except InputError:
        assert "\0" in reason
        return
    arguments = [*form.order(short_study).arguments[1:], f"--study={short_study.root}"]
    given = run_command.make_context("run", arguments).params
    assert (given["reason"], given["participant"]) == (reason.strip(), "007")
    assert given["consent"] and not given["pilot"]
