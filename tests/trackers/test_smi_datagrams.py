from math import isfinite, isnan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from popout.devices.markers import as_lines, escaped
from popout.devices.smi.datagrams import Reply, lines_of, parse_line
from popout.devices.smi.timeline import Timeline
from popout.gaze.samples import Sample
from tracker_bench import rejoined

GOOD = "ET_SPL 5000 b 10 20 30 40 14.5 15.5 1 2"
START_US = 7_654_320_000


def known(sample):
    return [None if isnan(value) else value for value in sample]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (GOOD, [5000, 10, 30, 14.5, 20, 40, 15.5]),
        ("ET_SPL\t5000  r -3.5 8 14 13\t\r", [5000, None, None, None, -3.5, 8, 14]),
        ("ET_SPL 5000 l 0 8 14 13", [5000, 0, 8, 14, None, None, None]),
        ("ET_SPL 5000 b 0 20 0 40 14 15 1 2", [5000, None, None, None, 20, 40, 15]),
        ("ET_SPL 5000 b 20 20 40 40 14 0 1 0", [5000, 20, 40, 14, None, None, None]),
    ],
)
def test_each_eye_gets_its_own_columns(line, expected):
    assert known(parse_line(line)) == expected


@pytest.mark.parametrize("bad", ["nan", "inf", "1e9", "1_0", "1²", "", "4 4", "9" * 400])
def test_what_python_would_take_for_a_number_is_not_gaze(bad):
    assert parse_line(GOOD.replace("20", bad)) is None


def test_a_datagram_may_hold_several_lines_in_latin_1():
    lines = lines_of(b"ET_FIN\nET_VLS\tleft  0.3\xb0\r\n\0")
    assert list(map(parse_line, lines)) == [Reply("ET_FIN", ""), Reply("ET_VLS", "left 0.3°")]


@given(
    st.integers(0, 10**15),
    st.lists(st.integers(1, 999_999).map(lambda n: n / 100), min_size=8, max_size=8),
    st.sampled_from([" ", "\t", "  ", " \t"]),
)
def test_any_sample_comes_back(time_us, values, gap):
    line = gap.join(["ET_SPL", str(time_us), "b", *map(str, values)])
    assert parse_line(line) == (time_us, *values[0:6:2], *values[1:6:2])


@given(st.integers(0, len(GOOD)), st.integers(0, 12), st.binary(max_size=40))
def test_damage_gives_finite_values_or_nothing(at, cut, junk):
    for line in lines_of(GOOD[:at].encode() + junk + GOOD[at + cut :].encode()):
        item = parse_line(line)
        if isinstance(item, Sample):
            assert all(isnan(value) or abs(value) < 1e5 for value in item[1:])
        elif item:
            assert all(map(isfinite, item.numbers(1) or []))


@given(st.integers(0, len(GOOD)))
def test_a_line_cut_short_never_gives_other_values(length):
    item = parse_line(GOOD[:length])
    assert not isinstance(item, Sample) or item == parse_line(GOOD)


@given(st.text(max_size=90))
def test_any_text_makes_safe_lines_that_give_it_back(text):
    lines = as_lines(escaped(f"1{text}"))
    assert all(x.isascii() and x.isprintable() and '"' not in x and len(x) <= 130 for x in lines)
    assert all(line[0].isalpha() for line in lines)
    assert rejoined(lines) == f"1{text}"


def play(arrivals, rate_hz=500):
    """Feed pairs of true and claimed time, in periods, to a timeline; return what it passes."""
    timeline, period_us = Timeline(rate_hz), 1e6 / rate_hz
    for true, claimed in arrivals:
        sample = Sample(START_US + round(claimed * period_us), *[1.0] * 6)
        timeline.add(sample, round(true * period_us))
    timeline.flush()
    return timeline, [round((s.tracker_us - START_US) / period_us, 3) for s in timeline.accepted]


def on_time(beats):
    return [(beat, beat) for beat in beats]


@pytest.mark.parametrize("rate_hz", [50, 120, 500])
@given(
    fates=st.lists(st.sampled_from(["ok"] * 4 + ["lost", "twice", "late", "wild"]), max_size=80),
    wild=st.randoms(),
)
def test_faults_cost_only_the_samples_they_hit(rate_hz, fates, wild):
    arrivals, sent = on_time(range(10)), list(range(10))
    for beat, fate in enumerate([*fates, *["ok"] * 10], 10):
        if fate == "wild":
            arrivals.append((beat, beat + wild.choice([-1, 1]) * (beat - 9) * 2000))
        elif fate != "lost":
            arrivals += [(beat + 1.5 * (fate == "late"), beat)] * (1 + (fate == "twice"))
            sent.append(beat)
    timeline, passed = play(sorted(arrivals), rate_hz)
    assert sorted(passed) == sent
    assert not timeline.went_back


@pytest.mark.parametrize("ahead", [9, 40, 400, 10**6])
def test_a_time_in_the_future_is_dropped(ahead):
    _, passed = play([*on_time(range(10)), (10, 10 + ahead + 0.5), *on_time(range(11, 500))])
    assert passed == [*range(10), *range(11, 500)]


def test_a_wild_first_time_is_dropped():
    assert play([(0, 10**6), *on_time(range(1, 9))])[1] == list(range(1, 9))


@pytest.mark.parametrize(("true", "claimed"), [(5000, 5000), (10, 10**6), (4000, -(10**6))])
def test_no_sample_is_lost_after_a_gap_a_step_or_a_restart(true, claimed):
    after = [(true + beat, claimed + beat) for beat in range(9)]
    timeline, passed = play([*on_time(range(10)), *after])
    assert passed == [*range(10), *range(claimed, claimed + 9)]
    assert timeline.went_back == (claimed < 0)


@pytest.mark.parametrize("step", [0.25, 1.4, 10])
def test_a_rate_other_than_the_reported_one_loses_nothing(step):
    beats = [round(index * step, 3) for index in range(60)]
    assert play(on_time(beats))[1] == beats


def test_a_slightly_early_time_is_not_used_for_the_clock():
    timeline, _ = play([*on_time(range(10)), (10, 10.4), *on_time(range(11, 14))], rate_hz=50)
    pair = timeline.tightest_pair(0)
    assert pair.tracker_us - pair.host_us == START_US
