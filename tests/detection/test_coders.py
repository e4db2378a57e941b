"""The default detector against two human coders."""

import numpy as np
import pytest

from lund import kappa, load_trials
from popout import label_samples


@pytest.fixture(scope="module")
def trials(shared_data):
    return load_trials(shared_data)


def agreement(trials, kind="fixation"):
    return kappa(trials, [label_samples(*trial.gaze) for trial in trials], kind)


def test_the_coders_agree_with_each_other_as_published(trials):
    first_coder = [np.where(trial.coders[0] == 1, "fixation", "other") for trial in trials]
    second_only = [trial._replace(coders=trial.coders[1:]) for trial in trials]
    assert kappa(second_only, first_coder) == pytest.approx(0.80, abs=0.01)


def test_agreement_at_500_hz(trials):
    assert agreement(trials) >= 0.82
    assert agreement(trials, "saccade") >= 0.85
    assert agreement(trials, "blink") >= 0.85


def test_agreement_at_200_hz(shared_data):
    assert agreement(load_trials(shared_data, 200)) >= 0.82


@pytest.mark.parametrize("phase", range(10))
def test_agreement_at_50_hz_with_and_without_noise(trials, phase):
    slow = [trial.at_50_hz(phase) for trial in trials]
    assert agreement(slow) >= 0.78
    assert agreement(slow, "saccade") >= 0.72
    for seed in range(3):
        rng = np.random.default_rng([phase, seed])
        assert agreement([trial.with_noise(rng) for trial in slow]) >= 0.70
