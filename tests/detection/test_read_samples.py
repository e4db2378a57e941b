"""Reading our gaze files and the vendors' exports."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from popout import read_samples
from popout.errors import InputError, PopoutError
from popout.gaze.samples import Sample
from popout.sessions.gaze_log import GazeWriter

NAN = float("nan")
ASC = """\
** CONVERTED FROM x.edf
MSG\t90 !CAL Cal coeff:
   5.5 74.1 -3
START\t100 \tLEFT\tRIGHT\tSAMPLES\tEVENTS
SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t 500.00
100\t  1.5\t  2.5\t 300.0\t  4.5\t  5.5\t 600.0\t.....
SFIX L   102
102\t   .\t   .\t    0.0\t -4.5\t  0.0\t 601.0\t.C...
END\t103
START\t2000 \tRIGHT\tSAMPLES\tEVENTS
SAMPLES\tGAZE\tRIGHT\tRATE\t 500.00
2000\t  7.5\t  8.5\t 900.0\t...
"""
SMI = """\
## Subject:\tné
Time\tType\tTrial\tL Dia X [px]\tR Dia X [px]\tL POR X [px]\tL POR Y [px]\tR POR X [px]\tR POR Y [px]\tAux1
100000\tSMP\t1\t300.0\t600.0\t1.5\t2.5\t4.5\t5.5\t
101000\tMSG\t1\t# Message: one, two
102000\tSMP\t1\t0.0\t601.0\t0.0\t0.0\t-4.5\t0.0\t
2000000\tSMP\t2\t0.0\t900.0\t0.0\t0.0\t7.5\t8.5\t
"""  # noqa: E501
SAMPLES = [
    Sample(100_000, 1.5, 2.5, 300, 4.5, 5.5, 600),
    Sample(102_000, NAN, NAN, NAN, -4.5, 0, 601),
    Sample(2_000_000, NAN, NAN, NAN, 7.5, 8.5, 900),
]
both_vendors = pytest.mark.parametrize("text", [ASC, SMI], ids=["eyelink", "smi"])


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "any name.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_samples(str(path))

    return read


@pytest.fixture
def logged(tmp_path):
    def logged(samples):
        writer = GazeWriter(tmp_path / "0001.tsv", 0)
        writer.append(samples, 1, 5)
        writer.file.close()
        return (tmp_path / "0001.tsv").read_bytes()

    return logged


def assert_holds(frame, samples):
    expected = pd.DataFrame(samples).astype(dict.fromkeys(Sample._fields[1:], float))
    pd.testing.assert_frame_equal(frame, expected, check_exact=True)


@both_vendors
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace(".5", ",5").replace(".0", ",0"),
        lambda text: text.removesuffix("\n"),
        lambda text: f"Pilot of March\n{text}",
    ],
    ids=["plain", "windows", "ansi", "blank lines", "decimal commas", "no line end", "title"],
)
def test_an_export_reads_the_same_however_it_was_saved(read, text, saved):
    assert_holds(read(saved(text)), SAMPLES)


@pytest.mark.parametrize("separator", ",;")
def test_smi_separators(read, separator):
    assert_holds(read(SMI.replace("\t", separator)), SAMPLES)


def test_our_own_file_is_put_in_order_without_repeats(read, logged):
    assert_holds(read(logged([SAMPLES[i] for i in (1, 0, 1, 2)])), SAMPLES)


def test_a_sample_that_contradicts_another_is_reported(read, logged):
    with pytest.warns(UserWarning, match="1 of its samples repeat .* 2000000 us"):
        assert_holds(read(logged([*SAMPLES, SAMPLES[2]._replace(right_x_px=1)])), SAMPLES)


def test_a_torn_last_line_is_dropped_and_reported(read, logged):
    for torn in logged(SAMPLES)[:-5], ASC[:-9], SMI[:-4], SMI[: SMI.rindex("000\tSMP")]:
        with pytest.warns(UserWarning, match="last line is unfinished"):
            assert_holds(read(torn), SAMPLES[:2])


@pytest.mark.parametrize(
    ("times_ms", "expected_us"),
    [
        ([7, 7, 8, 8, 9], [7000, 7500, 8000, 8500, 9000]),
        ([7, 8, 8, 9, 9], [7500, 8000, 8500, 9000, 9500]),
        ([7.5, 8.0, 8.5], [7500, 8000, 8500]),
    ],
)
def test_2000_hz_keeps_every_sample(read, times_ms, expected_us):
    lines = [f"{time}\t{x}\t1\t1\t...\n" for x, time in enumerate(times_ms)]
    samples = read("START\t7\tLEFT\nSAMPLES\tGAZE\tLEFT\tRATE\t2000.00\n" + "".join(lines))
    assert samples.tracker_us.tolist() == expected_us
    assert samples.left_x_px.tolist() == list(range(len(times_ms)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a popout gaze file"),
        (b"SR_RESEARCH_1000FILE\n\0", "edf2asc"),
        (SMI.encode("utf-16"), "UTF-16"),
        (ASC.replace("-4.5", "left"), "line 8: 'left' is not a number"),
        (ASC.replace("\t  5.5\t 600.0\t.....", ""), "line 6: this sample is cut short"),
        (ASC.replace("GAZE", "HREF"), "line 5: these samples are not screen positions"),
        (ASC[: ASC.index("100\t ")], "holds no samples"),
        (SMI.replace("POR", "Raw"), "line 2: there are no columns L POR X"),
        (SMI + SMI, "more than one recording"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        read_samples(tmp_path / "absent")


@both_vendors
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    edits=st.lists(
        st.tuples(
            st.integers(0, 330),
            st.integers(0, 30),
            st.binary(max_size=3) | st.sampled_from([b"\n", b"\t", b"e306", b"inf", b"\n1", b"."]),
        ),
        max_size=3,
    )
)
def test_a_damaged_export_gives_sound_samples_or_a_clear_error(read, text, edits):
    content = bytearray(text.encode())
    for start, length, replacement in edits:
        content[start : start + length] = replacement
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            samples = read(bytes(content))
        except PopoutError as error:
            assert "any name.dat" in str(error)
            return
    assert tuple(samples) == Sample._fields
    assert (np.diff(samples.tracker_us) > 0).all()
    assert not np.isinf(samples.to_numpy()).any()


def by_plain_python(path):
    """Return time and left x of each sample, a line at a time."""
    lines = path.read_text(encoding="latin-1").splitlines()
    if path.suffix == ".asc":
        cells = [line.split() for line in lines if line[:1].isdigit()]
        return [(float(c[0]) * 1000, NAN if c[1] == "." else float(c[1])) for c in cells]
    header, *cells = [line.split("\t") for line in lines if not line.startswith("##")]
    x = header.index("L POR X [px]")
    return [(int(c[0]), float(c[x]) or NAN) for c in cells if c[1] == "SMP"]


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("eyelink_bino1000_blink.asc", 368, [964.3, 541.5, 288, 960.5, 538.8, 305]),
        ("eyelink_bino500_trials.asc", 1745, [504.5, 367.1, 922, 508, 399.5, 913]),
        ("eyelink_mono2000_tiny.asc", 16, [138.1, 132.8, 778, NAN, NAN, NAN]),
        ("eyelink_mono500_blinks.asc", 297, [NAN] * 6),
        ("eyelink_monoRemote250_trials.asc", 5129, [513.2, 402, 228, NAN, NAN, NAN]),
        ("smi_begaze_samples_250_tiny.txt", 15, [858.16, 516.11, NAN] * 2),
        (
            "smi_idfconverter_bino120_samples.txt",
            3596,
            [710.4996, 453.6091, NAN, 710.4996, 453.6091, 11.8133],
        ),
    ],
)
def test_real_exports(shared_data, name, count, first):
    path = shared_data / "vendor" / name
    samples = read_samples(path)
    assert len(samples) == count
    np.testing.assert_array_equal(samples.iloc[0, 1:], first)
    np.testing.assert_array_equal(samples[["tracker_us", "left_x_px"]], by_plain_python(path))


def test_smi_events_are_not_taken_for_samples(shared_data):
    with pytest.raises(InputError, match="detected events, not samples"):
        read_samples(shared_data / "vendor" / "smi_begaze_events_bino120.txt")
