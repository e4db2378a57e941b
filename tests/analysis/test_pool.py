"""Someone who withdrew enters no result, even while their folder is still there."""

import shutil

import pytest

from popout import load_study
from popout.errors import SetupError
from popout.saliency.material import Material
from popout.sessions.ids import retired_file
from popout.study import StudyFolder
from popout.tuning.pilot import read_pilot


@pytest.fixture(scope="module")
def restored(simulated_study, tmp_path_factory):
    root = shutil.copytree(simulated_study.root, tmp_path_factory.mktemp("restored") / "study")
    study = StudyFolder.open(root)
    retired_file(study, "simulated").write_bytes(b"\xef\xbb\xbfSIM002\r\n")
    return study


@pytest.mark.parametrize(
    "read",
    [
        lambda study: load_study(study.root, "simulated"),
        lambda study: Material.load(study, "simulated"),
        lambda study: read_pilot(study, "simulated"),
        lambda study: read_pilot(study, "simulated", ["sim002"]),
    ],
)
def test_a_folder_of_someone_who_withdrew_is_refused(restored, read):
    with pytest.raises(SetupError, match="popout withdraw sim002 --data simulated"):
        read(restored)


def test_the_others_can_still_be_named(restored):
    assert {s.participant for s in read_pilot(restored, "simulated", ["sim001"])} == {"sim001"}
