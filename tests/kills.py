"""Kill dry runs at random moments, continue them, and check that nothing was lost."""

import subprocess
import time
from collections import Counter

from popout.sessions.participant import Participant
from support import command_line, popout


def logs(person):
    paths = [*person.folder.glob("ses-*/events.jsonl"), *person.folder.glob("ses-*/gaze/*.tsv")]
    return {path: path.read_bytes() for path in [*paths, *person.folder.glob("**/*.json")]}


def finished_trials(person):
    return {(r.session, t) for r in person.records() for t in r.trials if t.shown_ms is not None}


def written_bytes(person):
    return sum(path.stat().st_size for path in person.folder.glob("ses-*/events.jsonl"))


def kill_until_done(study, name, rng, max_kills, *options):
    """Return how many kills struck a running session of this participant."""
    person = Participant.at(study, "simulated", name)
    arguments = "dry-run", "--participant", name, "--no-report", *options
    kills, before, trials = 0, {}, set()
    while True:
        size = written_bytes(person)
        with subprocess.Popen(command_line(study, *arguments), stdout=subprocess.DEVNULL) as run:
            while kills < max_kills and run.poll() is None and written_bytes(person) == size:
                time.sleep(0.002)
            if kills < max_kills:
                time.sleep(rng.uniform(0, 0.4))
                run.kill()
        after = logs(person)
        assert all(after[path].startswith(data) for path, data in before.items()), "rewritten"
        assert trials <= finished_trials(person), "a finished trial was lost"
        before, trials = after, finished_trials(person)
        if run.returncode == 0:
            break
        assert run.returncode == -9
        kills += 1
    assert_whole(study, person)
    return kills


def assert_whole(study, person):
    main = [record for record in person.records() if record.session != "training"]
    shown = Counter(trial.stimulus for record in main for trial in record.trials)
    planned = [key for record in main for b in person.schedule[record.session] for key in b.stimuli]
    assert shown == Counter(planned), "not every image was shown once"
    assert not person.due_sessions()
    assert "All is in order" in popout(study, "verify")
