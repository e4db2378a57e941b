"""Kill dry runs 200 times. ``kills.py`` raises if anything was rewritten, lost or repeated."""

import random
import shutil

from kills import kill_until_done
from measure import Result, new_study, run_popout

KILLS = 200


def run():
    rng, kills, participants = random.Random(0), 0, 0
    with new_study() as study:
        run_popout(study, "stimuli", "generate")
        while kills < KILLS:
            participants += 1
            kills += kill_until_done(study, f"k{participants}", rng, KILLS - kills)
            shutil.rmtree(study.tree("simulated"))
    detail = f"over {participants} participants, each continued to the end and verified"
    yield Result("Kills at random moments that lost nothing", kills, "", KILLS, detail=detail)
