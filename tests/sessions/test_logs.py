import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popout.errors import RecordError
from popout.gaze.samples import Sample, as_logged
from popout.sessions.event_log import format_event, read_events
from popout.sessions.gaze_log import HEADER, GazeWriter, parse_gaze, read_gaze

VALUES = st.one_of(st.just(math.nan), st.floats(-1e5, 1e5), st.floats(0, 2000).map(np.float64))
SAMPLES = st.lists(st.builds(Sample, st.integers(0, 2**62), *[VALUES] * 6), min_size=1, max_size=9)


@given(SAMPLES)
def test_the_log_holds_the_very_numbers_that_were_decided_on(tmp_path_factory, samples):
    path = tmp_path_factory.mktemp("gaze") / "0001.tsv"
    writer = GazeWriter(path, 1)
    writer.append(samples, 1, 0)
    writer.file.close()
    columns = read_gaze(path).columns
    logged = zip(
        *(columns[n].tolist() for n in ("tracker_us", "right_x_px", "right_y_px")), strict=True
    )
    assert repr(list(logged)) == repr(as_logged(samples, "right"))


def test_a_torn_last_line_is_dropped_and_reported():
    line = b"1\t1\t20\t30\t1.50\t2.50\tn/a\t1.50\t2.50\t31.25\n"
    for cut in range(len(HEADER + line) + 1):
        gaze = parse_gaze((HEADER + line)[:cut], Path("x"))
        assert len(gaze.columns["seq"]) == (cut == len(HEADER + line))
        assert gaze.torn == (cut not in (0, len(HEADER), len(HEADER + line)))


@given(st.one_of(st.binary(), st.text('0123456789.-\t\n\rn/aeinf"').map(str.encode)), st.booleans())
def test_any_gaze_bytes_give_samples_or_a_clear_error(data, headed):
    try:
        columns = parse_gaze(HEADER * headed + data, Path("x.tsv")).columns
    except RecordError as error:
        assert "x.tsv is damaged" in str(error)
    else:
        assert len({len(values) for values in columns.values()}) == 1


def event(number, name="key"):
    return format_event({"n": number, "event": name, "host_us": 0})


def test_a_broken_event_is_forgiven_only_at_the_end_or_before_a_restart(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_bytes(event(1) + b'{"n":2,"ev\n\0\0\n' + event(2, "resumed") + b'{"n')
    assert read_events(path).torn_lines == [2, 3, 5]
    path.write_bytes(event(1) + b'{"n":2,"ev\n' + event(3))
    with pytest.raises(RecordError, match="line 2 is damaged"):
        read_events(path)


@given(st.one_of(st.binary(), st.text('{}[]":,n1\n').map(str.encode)))
def test_any_tail_of_the_events_keeps_what_came_before(tmp_path_factory, tail):
    path = tmp_path_factory.mktemp("events") / "events.jsonl"
    path.write_bytes(event(1) + tail)
    assert [entry["n"] for entry in read_events(path).events] == [1]
