"""Every command in the README and the manual parses, most of them run, and every link leads on."""

import itertools
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import pytest
from PIL import Image

from popout.cli import COMMANDS, main
from stimulus_tools import keep_types

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
FENCE = re.compile(r"^```[^\n]*\n(.*?)^```$", re.M | re.S)
PROGRAM = re.compile(r"(?:popout|python run_experiment\.py)(?: (.*))?")
CHOICE = re.compile(r"\[(--[\w-]+) ([^\]]+)\]")  # [--data recorded|pilot]
PLACEHOLDERS = {"DIR": "my-images", "NAME": "mouse", "ID": "007", "MODEL...": "centre-bias"}
#: No other command is ever started: it would need a screen, a tracker or a person.
UNATTENDED = {"init", "stimuli", "dry-run", "status", "verify", "withdraw", "tune"}
UNATTENDED |= {"analyse", "export", "score"}


class Command(NamedTuple):
    page: str
    text: str  # what follows the program's name
    inline: bool  # a sentence may name a command without its required arguments

    def forms(self):
        """Yield the arguments with nothing optional, then with each choice in turn."""
        plain = [PLACEHOLDERS.get(word, word) for word in shlex.split(CHOICE.sub("", self.text))]
        yield plain
        for option, values in CHOICE.findall(self.text):
            yield from ([*plain, option, value] for value in values.split("|"))


def commands_in(page, text):
    """Yield the commands in reading order. In a block, two spaces or # begin a remark."""
    for index, part in enumerate(FENCE.split(text)):
        if inline := index % 2 == 0:
            spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", part)]
        else:
            spans = [re.split(r"  | #", line.strip())[0] for line in part.splitlines()]
        for found in filter(None, map(PROGRAM.fullmatch, spans)):
            yield Command(page, found[1] or "", inline)


def commands_in_the_readmes_table():
    table = re.search(r"^\| Command \|.*?\n\n", PAGES["README.md"], re.M | re.S)[0]
    cells = re.findall(r"^\|([^|]*)\|", table, re.M)
    return [Command("README.md", text, True) for text in re.findall(r"`([^`]+)`", "".join(cells))]


DOCUMENTED = [command for page in PAGES.items() for command in commands_in(*page)]


def parse(words):
    """Parse as the real command line does, and invoke nothing. Return the names and values."""
    command, context, names = main, None, []
    while isinstance(command, click.Group):
        own = list(itertools.takewhile(lambda w, group=command: not is_in(group, w), words))
        if own and not own[0].startswith("-"):
            raise click.UsageError(f"No such command: {own[0]}")
        if len(own) == len(words):
            break
        context = click.Context(command, context)
        command.make_parser(context).parse_args(own[:])
        name, *words = words[len(own) :]
        command, names = command.get_command(context, name), [*names, name]
    return names, command.make_context("popout", list(words), context).params


def is_in(group, word):
    return word in group.list_commands(None)


def block_of(page, first_words):
    return next(block for block in FENCE.findall(PAGES[page]) if block.startswith(first_words))


@pytest.fixture
def folder(empty_study, monkeypatch):
    """A small study, with the files that the manual tells its reader to make."""
    root = keep_types(empty_study, "size", "contour").root
    monkeypatch.chdir(root)
    Path("my-images/masks").mkdir(parents=True)
    Path("stimuli/archive/ID").mkdir(parents=True)
    for path, page, first_words in (
        ("my-images/images.csv", "docs/stimuli.md", "image,task"),
        ("readings.csv", "docs/calibration.md", "level,luminance"),
        ("lab.py", "docs/saliency.md", "# lab.py"),
    ):
        Path(path).write_text(block_of(page, first_words), encoding="utf-8")
    picture = Image.new("L", (320, 240))
    picture.paste(255, (200, 40, 260, 100))
    for name in re.findall(r"[\w/]+\.(?:png|jpg)", block_of("docs/stimuli.md", "my-images/")):
        picture.save(f"my-images/{name}")
    return root


def test_commands_are_found_in_blocks_and_across_lines():
    page = "Run `popout\nverify`, not `popout.x`.\n```sh\npython run_experiment.py tune  why\n```\n"
    assert list(commands_in("", page)) == [("", "verify", True), ("", "tune", False)]


@pytest.mark.parametrize("text", ["analyze", "stimuli make", "tune --aply", "status --data real"])
def test_a_wrong_command_does_not_parse(folder, text):
    with pytest.raises(click.UsageError):
        parse(text.split())


def test_every_command_parses(folder):
    faults, listed = [], commands_in_the_readmes_table()
    for command in (*DOCUMENTED, *listed):
        excused = (click.exceptions.Exit, *[click.MissingParameter] * command.inline)
        for words in command.forms():
            try:
                with suppress(*excused):
                    parse(words)
            except click.UsageError as error:
                faults.append(f"{command.page}: popout {command.text}: {error.format_message()}")
    assert not faults
    assert {command.text.split()[0] for command in listed} == set(COMMANDS)


def shortened(words):
    """Return the command as it can run here: on simulated gaze, and briefly. Or return None."""
    try:
        names, values = parse(words)
    except (click.MissingParameter, click.exceptions.Exit):
        return None
    name = names[0] if names else "console"
    if name == "run" and values["participant"]:  # the observer sits in for the person
        settings = [f"--set={setting}" for setting in values["settings"]]
        return ["dry-run", f"--participant={values['participant']}", "--no-report", *settings]
    if values.get("watch") or not (name in UNATTENDED or values.get("readings")):
        return None
    extra = ["--data=simulated"] if "data" in values and name != "verify" else []
    if name == "dry-run":
        extra += ["--no-report"] * (words != ["dry-run"])
        extra += ["--participants=2"] * bool(values["count"])
    extra += {"withdraw": ["--yes"], "score": ["--no-battery", "--no-rescale"]}.get(name, [])
    if name in ("init", "export"):
        words = [f"new {name}" if word == PLACEHOLDERS["DIR"] else word for word in words]
    return [*words, *extra]


def run(words):
    done = subprocess.run(
        [sys.executable, "-m", "popout", *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, f"popout {shlex.join(words)}\n{done.stdout}{done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr


def supply(words):
    """Fill in what only an earlier command can make: a model's maps, an archived set's ID."""
    if "my-maps" in words and not Path("my-maps").exists():
        run(["score", "--write-images=my-maps", "--data=simulated", "--no-battery"])
        for path in Path("my-maps").rglob("*.png"):
            with Image.open(path) as image:
                grey = image.convert("L")
            grey.save(path)
    archived = [str(path.parent) for path in Path("stimuli/archive").glob("*/manifest.csv")]
    return [min(archived) if word == "stimuli/archive/ID" else word for word in words]


def test_the_commands_that_need_no_rig_run_in_order(folder):
    plain = (shortened(next(command.forms())) for command in DOCUMENTED)
    queue = list(dict.fromkeys(tuple(words) for words in plain if words))
    assert {words[0] for words in queue} == UNATTENDED | {"monitor"}
    for words in queue:
        run(supply(words))
    run(["verify"])
    for made in ("tuning.html", "scores.html"):  # the withdrawal took the report with it
        assert (folder / "results" / "simulated" / made).is_file()
    assert (folder / "new export" / "dataset_description.json").is_file()
    assert not (folder / "sessions" / "simulated" / "sub-007").exists()


def anchors(path):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yield each link that stays in the project, as its file and its anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCE.sub("", PAGES[page])):
        name, _, anchor = target.partition("#")
        yield ((ROOT / page).parent / (name or Path(page).name)).resolve(), anchor


@pytest.mark.parametrize("page", PAGES)
def test_every_link_resolves(page):
    for path, anchor in links(page):
        assert path.exists(), path
        assert not anchor or anchor in anchors(path), f"{path}#{anchor}"


def test_the_readme_links_to_every_page():
    assert {path.resolve() for path in ROOT.glob("docs/*.md")} <= dict(links("README.md")).keys()
