import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from popout import load_study
from popout.saliency.material import Material
from popout.study import StudyFolder
from support import popout


@pytest.fixture(scope="module")
def small_study(generated_study, tmp_path_factory):
    """Two simulated participants, who saw one stimulus type."""
    root = shutil.copytree(generated_study.root, tmp_path_factory.mktemp("scored") / "study")
    study = StudyFolder.open(root)
    popout(study, "dry-run", "--participants", "2", "--type", "12", "--no-report")
    return study


def table(study, data, name):
    return pd.read_csv(study.results(data) / "scores" / "tables" / f"{name}.csv")


def test_maps_made_elsewhere_score_as_the_function_does(small_study, tmp_path):
    images, maps = tmp_path / "images", tmp_path / "my maps"
    popout(small_study, "score", "--write-images", images, "--data", "simulated")
    maps.mkdir()
    for path in images.rglob("*.png"):
        with Image.open(path) as picture:
            picture.getchannel(0).save(maps / path.name, compress_level=1)
    (tmp_path / "lab.py").write_text("def red(image): return image[..., 0]", encoding="utf-8")
    output = popout(small_study, "score", maps, f"{tmp_path}/lab.py:red", "--data", "simulated")
    assert "SIMULATED" in output and "other observers" in output
    for name in ("images", "battery"):
        scores = table(small_study, "simulated", name).set_index("model")
        assert len(scores.loc["lab:red"]) >= 7
        pd.testing.assert_frame_equal(
            *(scores.loc[m].reset_index(drop=True) for m in ("my maps", "lab:red"))
        )
    assert set(table(small_study, "simulated", "scale")["model"]) == {"lab:red"}

    (maps / "dense-03.png").unlink()
    assert "dense-03" in popout(small_study, "score", maps, "--data", "simulated", ok=False)


def test_with_no_recordings_the_masks_are_scored(study):
    manifest = study.generated / "manifest.csv"
    lines = manifest.read_text(encoding="utf-8").splitlines(keepends=True)
    manifest.write_text("".join(lines[:1] + lines[1::30]), encoding="utf-8")
    assert "No recorded gaze" in popout(study, "score", "itti-koch", "--no-battery")
    metrics = set(table(study, "recorded", "overall")["metric"])
    assert metrics == {"mask_auc", "mask_ap", "si", "si_published"}


def test_the_fixation_under_way_at_onset_is_not_scored(small_study):
    every = load_study(small_study.root, "simulated").fixations
    scored = Material.load(small_study, "simulated").fixations
    assert every["before_onset"].any() and not scored["before_onset"].any()
    assert np.array_equal(scored["number"].unique()[:2], [1, 2])


def test_a_map_of_a_newer_image_cannot_pass_for_the_one_that_was_seen(small_study, tmp_path):
    study = StudyFolder.open(shutil.copytree(small_study.root, tmp_path / "study"))
    before = set(Material.load(study, "simulated").images)
    popout(study, "stimuli", "generate", "--seed", "99")
    after = set(Material.load(study, "simulated").images)
    assert "t12-default-k7" in before - after and len(after) == len(before)
