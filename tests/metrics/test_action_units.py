import numpy as np
import pytest

import tfgeval
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.face.action_units import ActionUnitErrors, read_openface
from tfgeval.metrics.au_error import METRICS

UNITS = [1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45]


def openface(path, values, rate=25, failed=(), edit=str):
    """A file in the form that FeatureExtraction writes."""
    lines = [
        ", ".join(
            ["frame, face_id, timestamp, confidence, success", *(f"AU{u:02}_r" for u in UNITS), "AU01_c"]
        )
    ]
    for index, row in enumerate(values):
        head = f"{index + 1}, 0, {index / rate:.3f}, 0.98, {int(index not in failed)}"
        lines.append(", ".join([head, *(f"{value:.2f}" for value in row), "1.00"]))
    path.parent.mkdir(exist_ok=True)
    path.write_text(edit("\n".join(lines) + "\n"), encoding="utf-8", newline="")
    return path


def errors(reference, generated, **options):
    sides = read_openface(reference), read_openface(generated)
    paired = ActionUnitErrors(**options).compute(None, *sides)
    return [metric.measure(paired).mean() for metric in METRICS]


@pytest.fixture
def values():
    return np.random.default_rng(0).uniform(0, 3, (60, 17)).round(2)


def test_errors_are_summed_over_units_and_averaged_over_tracked_frames(tmp_path):
    made = np.zeros((5, 17))
    made[:, UNITS.index(12)] = [1, 2, 5, 5, 5]
    made[:, UNITS.index(45)] = 3
    real = openface(tmp_path / "real.csv", np.zeros((4, 17)), failed=[2])
    assert errors(real, openface(tmp_path / "made.csv", made, failed=[3])) == pytest.approx([11.5, 2.5, 9])


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(", ", ";").replace(".", ","),
        lambda text: (
            "\ufeffOpenFace export\r\n\r\n" + text.upper().replace(", ", "\t").replace("\n", "\r\n\r\n")
        ),
        lambda text: "\n".join([text.split("\n")[0], *text.split("\n")[:0:-1]]),
    ],
)
def test_a_table_saved_another_way_is_the_same_table(tmp_path, values, edit):
    assert (
        errors(openface(tmp_path / "a.csv", values), openface(tmp_path / "b.csv", values, edit=edit))[0] == 0
    )


def test_frames_pair_by_time_and_by_shift(tmp_path, values):
    real = openface(tmp_path / "real.csv", values, rate=60)
    assert errors(real, openface(tmp_path / "half.csv", values[::2], rate=30))[0] == 0
    assert errors(real, openface(tmp_path / "stills.csv", values, rate=np.inf))[0] == 0
    late = openface(tmp_path / "late.csv", values[2:], rate=60)
    assert errors(real, late, shift=2)[0] == 0 < errors(real, late)[0]


def test_rounded_stamps_of_a_short_clip_are_not_another_rate(tmp_path, values):
    real = openface(tmp_path / "real.csv", values[:2], rate=59.94)
    assert errors(real, openface(tmp_path / "made.csv", values, rate=59.94))[0] == 0


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace("AU25_r", "AU25_c"), "no column au25_r"),
        (lambda text: text.replace("\n3, 0,", "\n2, 1,"), "line 4: frame 2 comes twice"),
        (
            lambda text: text.replace("0.98, 1, ", "0.98, 1, 7"),
            "au01_r is 71.91, but intensities run from 0 to 5",
        ),
        (lambda text: text.split("\n")[0], "no frames"),
    ],
)
def test_a_bad_table_is_named(tmp_path, values, edit, message):
    with pytest.raises(InputError, match=message):
        read_openface(openface(tmp_path / "a.csv", values, edit=edit))


def test_no_tracked_frame_is_no_value(tmp_path, values):
    with pytest.raises(Unmeasurable, match="tracked no frame"):
        errors(openface(tmp_path / "a.csv", values), openface(tmp_path / "b.csv", values, failed=range(60)))


def test_a_run_of_bare_tables(tmp_path, values):
    openface(tmp_path / "reference/a.csv", values)
    openface(tmp_path / "generated/a.csv", values + 0.5)
    found = tfgeval.score(tmp_path, metrics=[metric.name for metric in METRICS]).metrics
    assert [each.value for each in found.values()] == pytest.approx([17 / 4, 9 / 4, 8 / 4])
