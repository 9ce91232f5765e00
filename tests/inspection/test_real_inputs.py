"""Real systems' outputs and files from the wild."""

import pytest

import tfgeval
import tfgeval.scoring
from tests.footage import EXACT, faults, ffmpeg, message, values

SYSTEMS = ("diff2lip", "latentsync", "lipforcing", "musetalk", "videoretalking", "wav2lip", "xdub")


def test_real_outputs_raise_no_false_notice(data):
    runs = [data / "methods" / system for system in SYSTEMS]
    results = {r.name: r for r in tfgeval.scoring.check_runs(runs, data / "methods" / "reference")}
    assert {name: (len(result.clips), result.notices) for name, result in results.items()} == dict.fromkeys(
        SYSTEMS, (7, [])
    )
    read_as = {name: result.clips["talkvid1"].generated.matrix for name, result in results.items()}
    assert [read_as[name] for name in ("wav2lip", "latentsync", "musetalk", "lipforcing")] == [
        *["bt709"] * 2,
        *["bt601"] * 2,
    ]


def test_a_real_output_shifted_by_one_frame(data, tmp_path):
    trim = f"-vf trim=start_frame=1,setpts=PTS-STARTPTS {EXACT}"
    made = ffmpeg(data / "methods/wav2lip/hdtf3.mp4", tmp_path / "hdtf3.mp4", trim)
    assert "--shift 1 " in message(tfgeval.check(made, data / "methods/reference"), "frame_shift")


def test_swapped_references(data):
    result = tfgeval.score(
        data / "methods/wav2lip/hdtf3.mp4", data / "methods/reference/hdtf2.mp4", metrics="psnr"
    )
    assert values(result) == {"psnr": None}
    assert "framing_mismatch" in faults(result)
    takes = sorted((data / "grid/s1").glob("*.mpg"))
    assert values(tfgeval.score(takes[0], takes[1], metrics="psnr")) == {"psnr": None}


def test_wild_files(data, need):
    need("face_detector", "face_detector_near")
    result = tfgeval.check(data / "wild")
    assert {name: clip.frames for name, clip in result.clips.items()} == {
        "address_512": 200,
        "adnerf_output_450": 300,
        "portrait_1080x1920_hevc": 250,
        "several_panels": 74,
        "studio_512": 200,
        "uneven_frame_rate": 135,
    }
    assert {notice.clip for notice in result.notices} == {"several_panels"}
    assert "several_faces" in faults(result)


def test_an_uneven_rate_against_its_even_copy(data, tmp_path):
    uneven = data / "wild" / "uneven_frame_rate.mp4"
    even = ffmpeg(uneven, tmp_path / "even.mp4", f"-vf setpts=PTS-STARTPTS,fps=25 {EXACT}")
    result = tfgeval.score(even, uneven, metrics="psnr")
    assert (values(result), faults(result)) == ({"psnr": 100}, [])


def test_a_damaged_take(data):
    with pytest.raises(tfgeval.InputError, match=r"sgib8n\.mpg cannot be read"):
        tfgeval.score(data / "grid" / "damaged", metrics="face_coverage")
