"""Importing the published set and a lab's own images. All files are made here."""

import io
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

from popout.errors import InputError
from popout.stimuli.generate import generate_set
from popout.stimuli.importing.adopt import import_set
from popout.stimuli.importing.pictures import read_image, read_mask
from popout.stimuli.importing.published import parse_name
from popout.stimuli.manifest import StimulusSet
from stimulus_tools import edit_yaml, keep_types, mask_of, rgb_of
from support import popout

PHOTO = np.random.default_rng(0).integers(0, 256, (120, 200, 3), np.uint8)
GREY = (128, 128, 128)


def mask(size=(200, 120), box=(20, 30, 100, 50), mode="L", paint=255, paper=0):
    image = Image.new(mode, size, paper)
    image.paste(Image.new(mode, size, paint).crop(box), box)
    return image


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "mes images"
    (root / "Masks").mkdir(parents=True)
    Image.fromarray(PHOTO).save(root / "Café 1.PNG")
    Image.new("RGB", (200, 120), (10, 20, 200)).save(root / "desk.png")
    mask().save(root / "Masks" / "desk.png")
    return root


def adopt(study, folder, table=None, **options):
    if table:
        (folder / "images.csv").write_text(table, encoding="utf-8")
    return import_set(study, folder, study.rig(), **options)


def test_own_images_keep_their_pixels_and_get_training(empty_study, folder):
    (folder / "images.csv").write_text(
        "Image;Task;Block;Slide\ncafé 1.png;Free viewing;Street Scenes;\ndesk;search;;desk.png\n",
        encoding="utf-8-sig",
    )
    assert "1 free viewing, 1 search) and 8 for" in popout(empty_study, "stimuli", "import", folder)
    stimuli = StimulusSet.read(empty_study.generated)
    cafe, desk = stimuli.entries["Cafe-1"], stimuli.entries["desk"]
    assert (rgb_of(stimuli, cafe) == PHOTO).all() and not mask_of(stimuli, cafe).any()
    assert (cafe.type, cafe.block, cafe.target_box) == (0, "street-scenes", None)
    assert cafe.background_rgb == approx((127.5,) * 3, abs=1)
    assert (desk.block, desk.background_rgb) == ("search", (10, 20, 200))
    assert desk.target_box == (20, 10, 100, 70) and mask_of(stimuli, desk).sum() == 80 * 20
    assert desk.slide and not stimuli.problems()


def test_an_imported_set_is_archived_although_unused(empty_study, folder):
    made, notes = adopt(empty_study, folder, "image,task\ndesk.png,free_viewing\ndesk,free_viewing")
    assert list(made.entries) == ["desk", "desk-2"] and "Café 1.PNG" in notes[0]
    generate_set(keep_types(empty_study, "size"))
    assert not StimulusSet.find(empty_study, made.id).problems()


def test_a_suffix_may_differ_and_the_table_may_be_named_for_its_folder(empty_study, folder):
    (folder / "list.csv").write_text("image,task,mask\ndesk.jpg,search,desk.JPEG", encoding="utf-8")
    (folder / "notes.csv").touch()
    made, _ = import_set(empty_study, folder / "list.csv", empty_study.rig())
    assert made.source["files"] == {"desk": "desk.png"}
    assert mask_of(made, made.entries["desk"]).sum() == 80 * 20


@pytest.mark.parametrize("name", ["images.xlsx", "Images.csv.txt"])
def test_a_table_saved_under_another_suffix_is_named(empty_study, folder, name):
    (folder / name).touch()
    with pytest.raises(InputError, match=f"{name}. Save it as images.csv"):
        adopt(empty_study, folder)


def test_every_missing_file_is_named_at_once(empty_study, folder):
    with pytest.raises(InputError, match=r"names sofa.*\n.*Café 1 has no mask.*\n.*names bed"):
        adopt(empty_study, folder, "image,task\nsofa,search\nCafé 1,search\nbed,free_viewing")


def test_a_search_without_instructions_and_a_misspelt_block_are_named(empty_study, folder):
    (folder / "images.csv").write_text("image,task,block\ndesk,search,My Keys", encoding="utf-8")
    edit_yaml(empty_study.protocol_file, families=[[{"name": "keys", "text": "Find the keys."}]])
    output = popout(empty_study, "stimuli", "import", folder)
    assert "Block my-keys: 1 image." in output and "what to find in block my-keys" in output
    assert "block keys has no images" in output
    edit_yaml(empty_study.protocol_file, families=[[{"name": "my-keys", "text": "Find them."}]])
    output = popout(empty_study, "stimuli", "check")
    assert "what to find" not in output and "has no images" not in output


def test_an_absent_target_needs_no_mask(empty_study, folder):
    made, _ = adopt(empty_study, folder, "image,task,target\ndesk.png,search,absent")
    entry = made.entries["desk"]
    assert not (entry.target_box or entry.discriminable or mask_of(made, entry).any())


def test_a_large_image_is_rescaled_only_on_request(empty_study, folder):
    Image.new("RGB", (2560, 1000)).save(folder / "desk.png")
    mask((2560, 1000), (2001, 501, 2002, 502)).save(folder / "Masks" / "desk.png")
    with pytest.raises(InputError, match=r"2560 x 1000 px.*--rescale"):
        adopt(empty_study, folder, "image,task\ndesk.png,search")
    made, notes = adopt(empty_study, folder, rescale=True)
    assert "Rescaled from 2560 x 1000 to 1280 x 500: desk.png" in notes
    assert made.entries["desk"].target_box.centre == (1000.5, 250.5)


@pytest.mark.parametrize(
    "table, painted, message",
    [
        (None, None, "no table"),
        ("image,task", None, "lists no images"),
        ("image\ndesk.png", None, "no column named task"),
        ("image,task\ndesk.png,look", None, "row 2: task is 'look'"),
        ("image,task\nsofa.png,search", None, "names sofa.png"),
        ("image,task\n../desk.png,search", None, "row 2: .*path inside"),
        ("image,task\nCafé 1,search", None, "has no mask"),
        ("image,task\nimages.csv,free_viewing", None, "neither a PNG nor a JPEG"),
        ("image,task,block\ndesk,search,Training", None, "other than training"),
        ("image,task,block\ndesk,search,街 1", None, "letters a to z"),
        ("image,task,background\ndesk,search,#12", None, "such as #808080"),
        ("image,task,mask,target\ndesk,search,desk,absent", None, "Remove one"),
        ("image,task\ndesk,search", mask((120, 200)), "same size"),
        ("image,task\ndesk,search", mask(paint=0), "marks nothing"),
        ("image,task\ndesk,search", mask(paint=0, paper=255), "marks the whole image"),
    ],
)
def test_a_bad_folder_is_explained(empty_study, folder, table, painted, message):
    if painted:
        painted.save(folder / "Masks" / "desk.png")
    with pytest.raises(InputError, match=message):
        adopt(empty_study, folder, table)
    assert not empty_study.generated.exists()


def clear_palette():
    image = Image.new("P", (4, 4), 1)
    image.putpalette([0, 0, 0, 9, 9, 9])
    image.info["transparency"] = 1
    return image


@pytest.mark.parametrize(
    "image, rgb",
    [
        (Image.new("1", (4, 4), 1), (255, 255, 255)),
        (Image.new("L", (4, 4), 77), (77, 77, 77)),
        (Image.new("I;16", (4, 4), 200 * 257), (200, 200, 200)),
        (Image.new("P", (4, 4), (1, 2, 3)), (1, 2, 3)),
        (Image.new("LA", (4, 4), (0, 51)), (102, 102, 102)),
        (Image.new("RGBA", (4, 4), (255, 0, 0, 0)), GREY),
        (clear_palette(), GREY),
    ],
)
def test_every_kind_of_png_gives_its_colour(tmp_path, image, rgb):
    image.save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png", GREY).getcolors() == [(16, rgb)]


def test_a_photo_is_turned_upright_and_loses_its_metadata(empty_study, folder):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Camera maker"})  # 6: turn clockwise to view
    mask(box=(0, 0, 40, 40), mode="RGB", paint="white").save(folder / "turned.jpg", exif=exif)
    made, _ = adopt(empty_study, folder, "image,task\nturned.jpg,free_viewing")
    pixels = rgb_of(made, made.entries["turned"])
    assert pixels.shape == (200, 120, 3) and pixels[20, 100, 0] > 250 and pixels[20, 20, 0] < 5
    assert b"Camera maker" not in (made.folder / "images" / "turned.png").read_bytes()


@pytest.mark.parametrize(
    "name, image",
    [
        ("ones.png", mask(paint=1)),
        ("deep.png", mask(mode="I;16", paint=1)),
        ("blue.png", mask(mode="RGB", paint=(0, 0, 3))),
        ("layer.png", mask(mode="RGBA", paint=(0, 0, 0, 255), paper=(255, 255, 255, 0))),
        ("lossy.jpg", mask()),
    ],
)
def test_every_kind_of_mask_gives_its_area(tmp_path, name, image):
    image.save(tmp_path / name)
    assert read_mask(tmp_path / name).getbbox() == (20, 30, 100, 50)


def test_too_many_pixels_are_refused_before_decoding(tmp_path):
    Image.new("1", (9000, 8000)).save(tmp_path / "vast.png", compress_level=1)
    with pytest.raises(InputError, match="limit of 64 megapixels"):
        read_image(tmp_path / "vast.png", GREY)


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_damaged_file_is_read_or_named(tmp_path, kind):
    whole, exif, path = io.BytesIO(), Image.Exif(), tmp_path / "a"
    exif[0x0112] = 3
    Image.fromarray(PHOTO[:8, :8]).save(whole, kind, exif=exif)
    content = whole.getvalue()

    @settings(max_examples=150)
    @given(st.integers(0, len(content)), st.integers(0, 20), st.binary(max_size=4))
    def damage(start, length, noise):
        path.write_bytes(content[:start] + noise + content[start + length :])
        try:
            assert read_image(path, GREY).mode == "RGB"
        except InputError as error:
            assert str(path) in str(error)

    damage()


#: Names in the pattern of the authors' scripts, and the image of ours that stands in for each.
PUBLISHED = {
    "d2Bfv1BdefaultB180": "t01-default-k1",
    "d1Bfv2Bcrossed90GsuperimposedB56p4427": "t02-superimposed-k6",
    "d1Bfv3BdefaultB1p1638": "t03-default-k5",
    "d1Bfv4BdefaultB10": "t04-default-k6",
    "d1Bfv5BproximityGdissimilarB7p5": "t05-dissimilar-k7",
    "d2Bvs1BfeatureB34": "t06-feature-k1",
    "d2Bvs1BconjunctiveGabsentB18": "t06-conjunctive-absent-k4",
    "d1Bvs2BcirclebarGcircleB4p1667": "t07-bar-presence-k6",
    "d2Bvs2BcircleGcirclebarB2p5": "t07-bar-absence-k4",
    "d1Bvs3BRMS1p1B1p8": "t08-high-relief-k7",
    "d2Bvs4BbTGrrBB0p16667": "t09-blue-on-red-k6",
    "d1Bvs4BrTGwBB1": "t09-red-on-grey-k1",
    "d1Bvs5BwTGhBB0p66667": "t10-dark-k5",
    "d1Bvs6BdefaultB5": "t11-default-k7",
    "d1Bvs7BdefaultB90": "t12-default-k7",
    "d2Bvs8BtiltedGrightB90": "t13-tilted-right-k7",
    "d1Bvs9Bnonlinear20B90": "t14-nonlinear-20-k7",
    "d1Bvs10BsteepGrightB40": "t15-steep-right-k7",
}


@pytest.fixture
def published(generated_study, tmp_path):
    for ours, theirs in (("images", "images"), ("masks", "mmaps")):
        (tmp_path / "sid" / theirs).mkdir(parents=True)
        for name, key in PUBLISHED.items():
            source = generated_study.generated / ours / f"{key}.png"
            shutil.copyfile(source, tmp_path / "sid" / theirs / f"{name}.png")
    return tmp_path / "sid"


def test_published_names_give_the_rows_of_our_own_set(empty_study, generated_study, published):
    ours, (made, _) = StimulusSet.read(generated_study.generated), adopt(empty_study, published)
    same = {"type", "subtype", "level", "task", "psi", "difficulty", "discriminable", "block"}
    same |= {"background", "mask_sha256", "slide_sha256"}
    for name, key in PUBLISHED.items():
        entry, twin = made.entries[name], ours.entries[key]
        assert entry.model_dump(include=same) == twin.model_dump(include=same)
        assert (rgb_of(made, entry) == rgb_of(ours, twin)).all()
        assert entry.target_box == approx(twin.target_box, abs=13)  # masks shift in at an edge
    assert len(made.entries) == len(PUBLISHED) + 8


def test_published_images_need_their_masks_and_their_scale(empty_study, published):
    edit_yaml(empty_study.rig_files()["smi-red"], px_per_deg=30)
    with pytest.raises(InputError, match="drawn for 40 px/deg, not the rig's 30"):
        adopt(empty_study, published)
    assert adopt(empty_study, published, rescale=True)[0].size_px == (960, 768)
    (published / "mmaps" / "d1Bvs7BdefaultB90.png").unlink()
    with pytest.raises(InputError, match=r"d1Bvs7BdefaultB90\.png has no mask"):
        adopt(empty_study, published, rescale=True)


@given(st.from_regex(r"d[0-3]B(fv|vs)\d{1,2}B[a-zGB]{0,8}B[\dp]{0,5}", fullmatch=True))
def test_any_file_name_is_parsed_or_explained(name):
    with suppress(InputError):
        number, subtype, label = parse_name(Path(f"{name}.png"))
        assert 1 <= number <= 15 and subtype and label >= 0
