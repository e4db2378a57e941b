"""Scores of whole sets, on small images with known gaze."""

import base64
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image as Pillow
from scipy.spatial.distance import pdist, squareform

from plain_metrics import plain_scores
from popout.analysis.images import Image
from popout.analysis.page import SIMULATED_MARK
from popout.files import sha256_of
from popout.saliency import confounds
from popout.saliency.classic import centre_bias
from popout.saliency.material import Material
from popout.saliency.models import HUMANS, FunctionModel
from popout.saliency.report import Report
from popout.saliency.run import score_models
from popout.saliency.scoring import Options
from popout.saliency.summary import summarise
from popout.stimuli.manifest import Entry

SHAPE = 128, 160
MODELS = [
    FunctionModel("centre", centre_bias),
    FunctionModel("<b>_$bright$", lambda image: image[..., 0]),
    FunctionModel("=flat", lambda image: np.ones(image.shape[:2])),
]


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    """Everyone looks twice near the centre, and then at a bright square."""
    folder, rng = tmp_path_factory.mktemp("images"), np.random.default_rng(0)
    images, rows = {}, []
    for n in range(12):
        name, x, y = f"i{n}", 8 + 40 * (n % 4), 8 + 48 * (n // 4)
        pixels = np.zeros(SHAPE, np.uint8)
        pixels[y : y + 16, x : x + 16] = 255
        Pillow.fromarray(pixels).save(folder / f"{name}.png")
        files = dict.fromkeys(["image", "mask"], f"{name}.png")
        files |= dict.fromkeys(["image_sha256", "mask_sha256"], sha256_of(folder / f"{name}.png"))
        entry = Entry(
            id=name, type=n % 2, type_name="square", subtype="a", level=1, task="search",
            width_px=160, height_px=128, px_per_deg=5.0, background="#000000", psi=n % 3 / 2,
            **files,
        )  # fmt: skip
        images[name] = Image(name, entry, folder)
        for person in range(12):
            looks = [*rng.beta(8, 8, (2, 2)) * (160, 128), rng.uniform((x, y), (x + 16, y + 16))]
            rows += [(name, "search", str(person), k + 1, *xy) for k, xy in enumerate(looks)]
    columns = ["image", "task", "participant", "number", "x_px", "y_px"]
    return Material(images, pd.DataFrame(rows, columns=columns), simulated=True)


@pytest.fixture(scope="module")
def results(material):
    return score_models(material, MODELS, Options(battery=False))


def test_an_image_is_scored_against_its_own_and_all_other_fixations(material, results):
    own = material.fixations["image"] == "i5"
    xy = material.fixations[["x_px", "y_px"]].to_numpy()
    expected = plain_scores(centre_bias(np.zeros(SHAPE)), xy[own], xy[~own], 5)
    row = results.tables["images"].set_index(["model", "image"]).loc["centre", "i5"]
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)


def test_fixation_numbers_show_when_each_model_is_right(results):
    table = summarise(results.tables["numbers"], ["number"])
    value = table.set_index(["model", "metric", "number"])["value"]
    assert value["centre", "auc", 1] > 0.8 > 0.6 > value["centre", "auc", 3]
    assert value["centre", "shuffled_auc", 1] == pytest.approx(0.5, abs=0.02)
    assert value[MODELS[1].name, "shuffled_auc", 3] == 1
    assert value[HUMANS, "shuffled_auc", 3] > 0.9


def test_the_ceiling_never_sees_the_fixations_that_it_predicts(material):
    count = len(material.fixations)
    x, y = np.random.default_rng(1).random((2, count)) * [[160], [128]]
    aimless = Material(material.images, material.fixations.assign(x_px=x, y_px=y))
    scores = score_models(aimless, MODELS[:1], Options(battery=False)).tables["images"]
    ceiling = scores[scores["model"] == HUMANS]
    assert ceiling["auc"].mean() == pytest.approx(0.5, abs=0.06)
    assert abs(ceiling["cc"].mean()) < 0.1


def test_the_mask_itself_has_perfect_mask_scores_and_a_flat_map_has_chance(results):
    means = results.tables["images"].groupby("model")[["mask_ap", "mask_auc", "si"]].mean()
    share = 16 * 16 / (128 * 160)
    assert means.loc[MODELS[1].name].tolist()[:2] == pytest.approx([1, 1 - share / 2])
    assert means.loc["=flat"].tolist() == pytest.approx([share, 0.5, 0], abs=1e-6)


def test_only_a_zero_border_turns_blur_into_a_centre_bias():
    flat = np.ones((128, 160), np.float32)
    for border, blur_deg, blurred in confounds.blurs(flat):
        assert (confounds.centre_advantage(blurred) > 1e-3) == (border == "zero" and blur_deg > 0)


def test_the_centre_model_has_the_most_central_relative_bias(results):
    relative = confounds.relative_bias(results.mean_maps)
    advantage = {model: confounds.centre_advantage(values) for model, values in relative.items()}
    assert advantage.pop("centre") > 1 and max(advantage.values()) < 0


def test_scaling_recovers_distances_that_fit_a_plane():
    distances = pdist(np.random.default_rng(0).random((6, 2)))
    assert pdist(confounds.layout(squareform(distances))) == pytest.approx(distances)


def test_models_are_as_far_apart_as_their_scores_are_uncorrelated():
    scores = {"a": [1, 2, 3], "b": [2, 4, 6], "c": [3, 2, 1], "flat": [1, 1, 1]}
    rows = pd.DataFrame(scores).reset_index(names="image").melt("image", var_name="model")
    apart = confounds.dissimilarities(rows.assign(task="search"), "value")
    assert apart.loc["a"].to_dict() == pytest.approx({"a": 0, "b": 0, "c": 2})


def test_the_interval_is_that_of_a_mean_over_images():
    values = np.random.default_rng(0).normal(size=400)
    row = summarise(pd.DataFrame({"model": "m", "nss": [*values, np.nan]})).iloc[0]
    assert (row["value"], row["images"]) == (values.mean(), 400)
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_the_report_marks_every_figure_and_keeps_names_as_text(results, tmp_path):
    html = Report(results, tmp_path).write().read_text(encoding="utf-8")
    figures = [base64.b64decode(svg).decode() for svg in re.findall('base64,([^"]+)', html)]
    assert len(figures) == 11 and all(SIMULATED_MARK in svg for svg in figures)
    assert "<b>" not in html and "&lt;b&gt;_$bright$" in html
    assert "\n'=flat," in (tmp_path / "scores/tables/overall.csv").read_text(encoding="utf-8")


def test_one_flat_model_one_image_and_one_person_still_give_a_report(material, tmp_path):
    fixations = material.fixations.query("image == 'i0' and participant == '0'")
    least = Material({"i0": material.images["i0"]}, fixations)
    results = score_models(least, MODELS[2:], Options(battery=False, rescale=False))
    html = Report(results, tmp_path).write().read_text(encoding="utf-8")
    assert "needs two participants" in html and "needs two models" in html
