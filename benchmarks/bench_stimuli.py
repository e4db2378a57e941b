"""``stimuli generate`` against merely saving the same images with Pillow's defaults."""

import io
import time

from PIL import Image

from measure import Result, new_study, run_popout
from popout.stimuli.manifest import StimulusSet


def default_save_s(stimuli):
    cpu_s = 0.0
    for entry in stimuli.entries.values():
        if entry.task != "training":
            with Image.open(stimuli.folder / entry.image) as file:
                image = file.convert("RGB")
            start = time.process_time()
            image.save(io.BytesIO(), "PNG")
            cpu_s += time.process_time() - start
    return cpu_s


def run():
    with new_study() as study:
        ours, saving = [], []
        for seed in range(3):
            ours.append(run_popout(study, "stimuli", "generate", "--seed", seed).cpu_s)
            saving.append(default_save_s(StimulusSet.read(study.generated)))
    yield Result(
        "`stimuli generate`, whole command, against Pillow's default PNG save of the 230 images",
        min(ours) / min(saving),
        "x the CPU time",
        at_most=0.6,
        detail=f"{min(ours):.2f} s against {min(saving):.2f} s",
    )
