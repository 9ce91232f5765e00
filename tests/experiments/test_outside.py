import json
import shutil
import sys

import numpy as np
import pytest

from tfgeval.errors import InputError
from tfgeval.experiments.loading import load_system
from tfgeval.experiments.system import Split, last_seconds
from tfgeval.experiments.timing import Call, timing_of
from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound

DELAY = 0.05


def rendered(bench, runtime, noisy=False, seconds=12):
    system, run = load_system(str(bench.system)), bench.folder / "run"
    split = Split(held_out_seconds=seconds, test_seconds=seconds)
    corpus = system.open(bench.videos, split, bench.output, runtime)
    system.render(corpus, bench.folder, run, system.sounds(corpus, "test") if noisy else None, runtime)
    return run


def test_a_known_delay_is_timed_within_a_tenth(bench, runtime):
    bench.set_system(f"delay={DELAY}", "megabytes=60")
    timing = json.loads((rendered(bench, runtime) / "timing.json").read_text())
    assert timing["fps"] == pytest.approx(1 / DELAY, rel=0.1)
    assert timing["latency_median_ms"] == pytest.approx(1000 * DELAY, rel=0.1)
    assert timing["latency_first_ms"] > 1000 * DELAY
    assert 60 < timing["peak_memory_mb"] < 100


def calls_of(frames, start_up, batch, seen=True):
    arrivals = start_up + DELAY * np.minimum((np.arange(frames) // batch + 1) * batch, frames)
    arrivals += 1e-4 * (np.arange(frames) % batch)
    return [Call(arrivals[-1] + 0.3, 10**8, 0, frames, arrivals if seen else np.zeros(0))] * 3


@pytest.mark.parametrize(
    ("batch", "seen", "latency"), [(1, True, 50), (8, True, 400), (1000, True, None), (1, False, None)]
)
def test_start_up_and_batches_do_not_distort_the_speed(batch, seen, latency):
    timing = timing_of(calls_of(16, 7, batch, seen), calls_of(80, 7, batch, seen))
    assert timing["fps"] == pytest.approx(1 / DELAY, rel=0.01)
    assert timing.get("latency_median_ms") == (latency and pytest.approx(latency, rel=0.01))


def test_a_speed_that_is_lost_in_the_start_up_is_left_out():
    short = [Call(seconds, 10**8, 0, 18) for seconds in (7.0, 7.4, 6.8)]
    timing = timing_of(short, [Call(7.3, 10**8, 0, 75)])
    assert "fps" not in timing
    assert "scatter" in timing["scope"]


def test_words_and_names_reach_the_command_as_they_are(bench, runtime):
    shutil.move(bench.videos / "one.mp4", bench.videos / "a b; $HOME {output}.mp4")
    bench.set_system("note=$(echo) && *", "face={SOURCE}")
    run = rendered(bench, runtime, noisy=True)
    assert len(list((run / "generated" / "a b; $HOME {output}").iterdir())) == 40
    assert "'note=$(echo) && *'" in bench.calls[0]
    assert "a b; $HOME {output}.mp4'" in bench.calls[0]


def test_a_system_that_writes_video_gets_the_end_of_the_take_without_its_sound(bench, runtime):
    copy = [sys.executable, "-S", "-c", "import shutil, sys; shutil.copy(*sys.argv[1:3])"]
    bench.system.write_text(f"Command = {json.dumps([*copy, '{source}', '{output}', '{audio}', '{image}'])}")
    run = rendered(bench, runtime, noisy=True, seconds=1)
    made, real = Clip(run / "generated/one.mp4"), Clip(bench.videos / "one.mp4")
    assert not made.probe.has_sound
    assert np.array_equal([f.pixels for f in made.frames()], [f.pixels for f in real.frames()][-25:])
    assert np.array_equal(read_sound(run / "audio/one.wav"), read_sound(real.path)[-16000:])


def test_the_test_clips_are_the_last_seconds():
    lengths = [("a", 3), ("b", 3), ("c", 3)]
    assert last_seconds(lengths, 5) == [("b", 2), ("c", 3)]
    assert last_seconds(lengths, 6.2) == [("b", 3), ("c", 3)]
    assert last_seconds(lengths, 60) == lengths


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('command = "talk {audio} {output}"', "list of words"),
        ('command = ["talk", "{audio}"]', "lacks {output}"),
        ('command = ["talk", "{audio}", "{ouput}"]', "Did you mean 'output'"),
        ('command = ["./talk", "{audio}", "{output}"]', "no program './talk'"),
        ('command = ["talk", "{audio}", "{output}"]\nfolder = "gone"', "does not exist"),
    ],
)
def test_a_wrong_system_file_is_refused(bench, text, message):
    bench.system.write_text(text)
    with pytest.raises(InputError, match=message):
        load_system(str(bench.system))
