import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from popout.errors import InputError, PopoutError
from popout.geometry import Screen
from popout.saliency.models import BUILT_IN, FolderModel, find_models
from popout.stimuli.drawing import Item, render
from popout.stimuli.layouts import grid
from popout.stimuli.shapes import Bar

IMAGE = np.zeros((3, 4, 3), np.uint8)
RAMP = np.arange(12, dtype=np.uint8).reshape(3, 4)


@pytest.mark.parametrize("name", ["spectral-residual", "image-signature", "itti-koch"])
def test_a_built_in_model_peaks_on_the_odd_bar(name):
    places = grid((16, 12.8), 9, 11, (2.5, 2.5))
    items = [Item(Bar(1.4, 0.3, 0 if n == 30 else 90), at) for n, at in enumerate(places)]
    saliency = BUILT_IN[name](np.asarray(render(items, Screen(1280, 1024, 40)).convert("RGB")))
    y, x = np.unravel_index(saliency.argmax(), saliency.shape)
    assert (x / 40, y / 40) == pytest.approx(places[30], abs=0.75)


@pytest.mark.parametrize("shape", [(1, 1), (7, 300), (301, 77)])
@pytest.mark.parametrize("level", [0, 128])
@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_models_take_any_size_and_blank_images(name, level, shape):
    saliency = BUILT_IN[name](np.full((*shape, 3), level, np.uint8))
    assert saliency.shape == shape and np.isfinite(saliency).all()
    assert name == "centre-bias" or np.ptp(saliency) <= 1e-5 * saliency.max()


@pytest.mark.parametrize(
    ("file", "mode"),
    [("a.png", "L"), ("A.PNG", "RGB"), ("a.png", "RGBA"), ("a.png", "P"), ("in/a.tif", "F")],
)
def test_a_grey_map_reads_the_same_however_it_was_saved(tmp_path, file, mode):
    (tmp_path / "in").mkdir()
    Image.fromarray(RAMP).convert(mode).save(tmp_path / file)
    assert np.array_equal(FolderModel("m", tmp_path).map_of("a", IMAGE).values, RAMP)


def test_deep_maps_keep_their_precision(tmp_path):
    Image.fromarray(RAMP.astype(np.uint16) + 60_000).save(tmp_path / "a.png")
    np.save(tmp_path / "b.npy", np.asfortranarray(RAMP / 7))
    model = FolderModel("m", tmp_path)
    assert np.array_equal(model.map_of("a", IMAGE).values - 60_000, RAMP)
    assert np.array_equal(model.map_of("b", IMAGE).values, RAMP / 7)


@pytest.mark.parametrize(
    ("file", "save", "message"),
    [
        ("a.npy", lambda p: np.save(p, RAMP.T), "a.npy is 3 x 4 pixels, but the image is 4 x 3"),
        ("a.npy", lambda p: np.save(p, RAMP * np.nan), "a.npy has NaN"),
        ("a.npy", lambda p: np.save(p, RAMP[None]), r"a.npy has the shape \(1, 3, 4\)"),
        ("a.npy", lambda p: np.save(p, RAMP.astype(object)), "Cannot read the map .*a.npy"),
        ("a.png", lambda p: Image.new("L", (8, 6)).save(p), "a.png is 8 x 6 pixels"),
        ("a.png", lambda p: Image.new("RGB", (4, 3), "red").save(p), "a.png has colour"),
        ("a.png", lambda p: p.write_bytes(b""), "Cannot read the map .*a.png"),
    ],
)
def test_a_bad_map_is_named(tmp_path, file, save, message):
    save(tmp_path / file)
    with pytest.raises(InputError, match=message):
        FolderModel("m", tmp_path).map_of("a", IMAGE)


def test_missing_and_doubled_maps_are_named(tmp_path):
    for name in ("a.png", "a.npy"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="no map for 2 of 3 images: b, c"):
        FolderModel("m", tmp_path).require(["a", "b", "c"])
    with pytest.raises(InputError, match="both maps of a"):
        FolderModel("m", tmp_path).require(["a"])


def test_models_are_found_once_and_keep_distinct_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("one/maps", "two/maps", "mine"):
        (tmp_path / folder).mkdir(parents=True)
    specs = ["Center_Bias", "centre-bias", "one/maps", "two/maps", "mine", "./mine/"]
    names = [model.name for model in find_models(specs)]
    assert names == ["centre-bias", "one/maps/", "two/maps/", "mine"]


def test_a_function_cannot_spoil_the_image_and_its_failure_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "toys_of_a_lab.py").write_text(
        "def spoils(image):\n    image += 1\n    return image[..., 0]\n"
        "def fails(image):\n    return 1 / 0\n",
        encoding="utf-8",
    )
    spoils, fails = find_models([f"{tmp_path}/toys_of_a_lab.py:spoils", "toys_of_a_lab:fails"])
    assert spoils.map_of("a", IMAGE).values.all() and not IMAGE.any()
    with pytest.raises(PopoutError, match="toys_of_a_lab:fails failed on a: ZeroDivisionError"):
        fails.map_of("a", IMAGE)
    with pytest.raises(PopoutError, match="has no attribute 'absent'"):
        find_models(["toys_of_a_lab:absent"])


def test_files_of_one_name_are_different_models(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.chdir(tmp_path)
    for n in "12":
        (tmp_path / n).mkdir()
        (tmp_path / n / "json.py").write_text(f"def f(image): return {n}", encoding="utf-8")
    models = find_models(["1/json.py:f", "2/json.py:f", "./1/json.py:f"])
    assert {m.name: m.function(IMAGE) for m in models} == {"1/json.py:f": 1, "2/json.py:f": 2}


@given(st.text("qé:. -\\\0", max_size=8).filter(lambda spec: spec.strip(". \\")))
def test_any_other_name_gets_a_message(spec):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(PopoutError):
        patch.setattr(sys, "path", [*sys.path])
        find_models([spec])
