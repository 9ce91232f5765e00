"""Arrays give what lossless files give, in every form that a training loop holds them."""

import gc
import pickle
import tracemalloc

import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio

import tfgeval
from tests.footage import DEMO, MADE, REAL, frames_of, values
from tfgeval.media.sound import read_sound, to_pcm16
from tfgeval.media.write import write_video

METRICS = ["psnr", "ssim"]


@pytest.fixture(scope="module")
def pair():
    return frames_of(MADE)[:8, 64:192, 80:176].copy(), frames_of(REAL)[:8, 64:192, 80:176].copy()


def computed(*arguments, **more):
    evaluator = tfgeval.Evaluator(METRICS)
    evaluator.update(*arguments, **more)
    return evaluator.compute()


def test_arrays_give_what_lossless_files_give(tmp_path, need):
    need("face_mesh")
    made, real = frames_of(MADE), frames_of(REAL)
    sound = to_pcm16(read_sound(DEMO / "audio" / "apples.wav"))
    for side, frames in (("generated", made), ("reference", real)):
        write_video(tmp_path / side / "apples.mkv", frames, sound=sound / 32768)
    (tmp_path / "text").mkdir()
    (tmp_path / "text" / "apples.txt").write_text(words := (DEMO / "text" / "apples.txt").read_text())
    files = tfgeval.score(tmp_path, protocol="fast")

    evaluator = tfgeval.Evaluator(protocol="fast", fps=25)
    evaluator.update(made, reference=real, audio=sound, sample_rate=16000, transcript=words, name="apples")
    arrays = evaluator.compute()
    assert values(arrays) == values(files)
    assert arrays.metrics["sync_corr"].value > 0.3 and arrays.metrics["av_offset_change"].value is not None
    assert [m.signature for m in arrays.metrics.values()] == [m.signature for m in files.metrics.values()]
    assert arrays.notices == files.notices


def test_every_form_of_a_clip_gives_the_same(pair):
    import torch

    made, real = pair
    expected = np.mean([peak_signal_noise_ratio(*frames) for frames in zip(real, made, strict=True)])
    first = [torch.from_numpy(side).permute(0, 3, 1, 2) for side in pair]
    forms = [
        (pair, None),
        (first, None),
        ([list(side) for side in pair], None),
        ([side / 255 for side in pair], (0, 1)),
        ([(side / 127.5 - 1).requires_grad_() for side in first], (-1, 1)),
        ([side.bfloat16() for side in first], (0, 255)),
    ]
    for sides, value_range in forms:
        assert computed(*sides, value_range=value_range).metrics["psnr"].value == pytest.approx(expected)


def test_a_batch_is_its_clips_in_turn_and_reset_forgets_them(pair):
    made, real = (side.reshape(2, 4, *side.shape[1:]) for side in pair)
    evaluator = tfgeval.Evaluator(METRICS)
    evaluator.update(real[0], real[0])
    evaluator.reset()
    for number in range(2):
        evaluator.update(made[number], real[number])
        assert len(evaluator.compute().clips) == number + 1
    assert evaluator.compute() == computed(made, real) == computed(list(made), list(real))
    evaluator.reset()
    with pytest.raises(tfgeval.InputError, match="no clip"):
        evaluator.compute()


def spread(clips):
    """A pooled metric, so that records travel between ranks as well as rows."""
    mean = np.concatenate([clip.value for clip in clips.values()]).mean()
    return tfgeval.Pooled({name: tfgeval.Rows(c.time, abs(c.value - mean)) for name, c in clips.items()})


class Brightness(tfgeval.FrameFeature[tfgeval.Timed]):
    id = "test_brightness"

    def extract(self, runtime, frames):
        return tfgeval.Timed(frames.time, [pixels.mean() for pixels in frames.pixels])


SPREAD = tfgeval.Metric(
    name="spread",
    summary="",
    direction="none",
    inputs=(Brightness("generated"),),
    measure=lambda brightness: brightness,
    pool=spread,
)


@pytest.mark.parametrize("names", [(None, None, None), ("a", "b", "c")])
def test_ranks_merge_into_the_result_of_one(pair, names):
    whole, *ranks = (tfgeval.Evaluator(["psnr", SPREAD]) for _ in range(4))
    for start, name, rank in zip((0, 2, 4), names, (ranks[1], ranks[1], ranks[2]), strict=True):
        for evaluator in (whole, rank):
            evaluator.update(*(side[start:] for side in pair), name=name)
    if names[0]:
        ranks[2].update(*pair, name="a")  # a sampler pads the last batch
    merged = ranks[0].merge([pickle.loads(pickle.dumps(rank)) for rank in ranks[1:]])
    assert merged.compute() == whole.compute()
    assert whole.compute().metrics["spread"].count == 8 + 6 + 4


def test_evaluators_that_measure_or_name_differently_do_not_merge(pair):
    one, other, shifted = (tfgeval.Evaluator(METRICS, shift=shift) for shift in (0, 0, 1))
    for number, evaluator in enumerate((one, other, shifted)):
        evaluator.update(*(side[number:] for side in pair), name="a")
    with pytest.raises(tfgeval.InputError, match="differ in psnr"):
        one.merge(shifted)
    with pytest.raises(tfgeval.InputError, match="different clips called 'a'"):
        one.merge(other)


def test_memory_does_not_grow_with_the_pixels_seen(pair):
    evaluator = tfgeval.Evaluator(METRICS)
    evaluator.update(*pair)
    gc.disable()
    tracemalloc.start()
    try:
        for level in range(1, 11):
            evaluator.update(pair[0] ^ level, pair[1].copy())
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held < pair[0].nbytes


CLIP = np.zeros((4, 16, 16, 3), np.uint8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"generated": CLIP / 255}, r"floats from 0 to 0.*value_range"),
        ({"generated": CLIP + 200.0, "value_range": (0, 1)}, r"from 200 to 200, but value_range is \(0, 1\)"),
        ({"generated": CLIP - 1.0, "value_range": (0, 1)}, "from -1 to -1"),
        ({"generated": np.random.default_rng(0).random(CLIP.shape), "value_range": (0, 255)}, "State the"),
        ({"generated": CLIP * np.nan, "value_range": (0, 1)}, "NaN"),
        ({"value_range": (1, 0)}, "black and then white"),
        ({"generated": CLIP.astype(int)}, "holds int64"),
        ({"generated": CLIP[..., 0]}, r"shape \(4, 16, 16\)"),
        ({"generated": CLIP[:0]}, r"shape \(0, 16, 16, 3\)"),
        ({"generated": np.zeros((4, 3, 16, 3), np.uint8)}, "two axes"),
        ({"generated": "clip.mp4"}, "type str"),
        ({"reference": CLIP[..., :2]}, "reference has shape"),
        ({"generated": CLIP[None], "reference": CLIP}, "batch of 1 clips, but reference has 4"),
        ({"generated": [CLIP, CLIP], "name": ["a", "a"]}, "already a clip called 'a'"),
        ({"audio": np.zeros(16000)}, "sample_rate is None"),
        ({"audio": np.full(16000, 3e4), "sample_rate": 16000}, "reaches 30000"),
        ({"audio": np.zeros((5, 16000)), "sample_rate": 16000}, "one or two channels"),
        ({"name": 3}, "name is of type int"),
    ],
)
def test_bad_input_says_what_was_found_and_adds_nothing(arguments, message):
    evaluator = tfgeval.Evaluator(METRICS)
    with pytest.raises(tfgeval.InputError, match=message):
        evaluator.update(**{"generated": CLIP} | arguments)
    with pytest.raises(tfgeval.InputError, match="no clip"):
        evaluator.compute()


@pytest.mark.parametrize("metrics", [[len], [3], object(), ["pnsr"], []])
def test_an_unknown_metric_is_refused(metrics):
    with pytest.raises(tfgeval.InputError, match="metric"):
        tfgeval.Evaluator(metrics)
