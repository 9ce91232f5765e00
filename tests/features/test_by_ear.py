"""Phones from the sound alone, and the metrics that use them where no transcript can be."""

import itertools
import shutil

import numpy as np
import pytest

import tfgeval
from benchmarks.alignment import bilabial_times, shares_matched, token_times
from benchmarks.takes import grid_words
from tests.features.made import CLIPS, DEMO, put
from tfgeval.errors import Unmeasurable
from tfgeval.features.speech import sphinx
from tfgeval.features.speech.alignment import as_phones, from_tiers
from tfgeval.features.speech.by_ear import hear, likeliest_chain
from tfgeval.features.speech.textgrid import read_tiers
from tfgeval.media.sound import RATE, read_sound
from tfgeval.networks.face_mesh import WEIGHTS

METRICS = ["coarticulation", "coarticulation_within", "bilabial_closure", "sync_corr"]


def chains(start, stop):
    """Every way for two phones of two states to fill the steps, as (phone, start, turn, stop)."""
    if start == stop:
        yield []
    for turn, end in itertools.combinations(range(start + 1, stop + 1), 2):
        yield from ([(phone, start, turn, end), *rest] for rest in chains(end, stop) for phone in (0, 1))


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_the_best_of_all_chains(seed):
    random = np.random.default_rng(seed)
    states, costs = random.normal(size=(9, 2, 2)), random.random((2, 2))

    def worth(chain):
        fit = sum(states[a:b, phone, 0].sum() + states[b:c, phone, 1].sum() for phone, a, b, c in chain)
        return fit - sum(costs[after[0], before[0]] for before, after in itertools.pairwise(chain))

    assert likeliest_chain(states, costs) == [(p, a, c) for p, a, _, c in max(chains(0, 9), key=worth)]


@pytest.mark.parametrize("seconds", [0.001, 0.02, 3])
def test_hiss_has_no_phones(seconds):
    with pytest.raises(Unmeasurable, match="no clear speech"):
        hear(np.random.default_rng(0).normal(0, 0.1, round(seconds * RATE)))


def test_real_music_has_no_phones(data):
    with pytest.raises(Unmeasurable, match="no clear speech"):
        hear(read_sound(data / "noise" / "vibe_ace.ogg"))


def test_most_tokens_of_another_aligner_are_found(data):
    theirs = from_tiers(read_tiers(data / "textgrids" / "acoustic_corpus.TextGrid"))
    ours = as_phones(hear(read_sound(data / "textgrids" / "acoustic_corpus.wav")))
    apart = np.abs(np.subtract.outer(token_times(theirs), token_times(ours)))
    assert np.mean(apart.min(axis=1) < 0.05) > 0.7


def test_the_bilabials_of_clean_speech_are_those_of_its_words(data):
    pytest.importorskip("pocketsphinx")
    takes = [(read_sound(path), grid_words(path)) for path in sorted(data.glob("grid/s1/*.mpg"))[::10]]
    assert shares_matched(takes, bilabial_times)[0] > 0.7


@pytest.fixture(scope="module")
def by_ear(need):
    need(*WEIGHTS)
    return tfgeval.score(DEMO / "reference", metrics=METRICS)


def test_only_what_needs_words_is_null_without_a_transcript(by_ear):
    assert [name for name, found in by_ear.metrics.items() if found.value is None] == [METRICS[1]]
    assert "a transcript in text/" in by_ear.metrics[METRICS[1]].reason
    assert "transcript_unused" not in {notice.code for notice in by_ear.notices}


@pytest.mark.parametrize("cause", ["not English", "pocketsphinx is not installed"])
def test_a_transcript_that_cannot_be_read_is_no_worse_than_none(by_ear, tmp_path, monkeypatch, cause):
    if cause == "not English":
        pytest.importorskip("pocketsphinx")
    else:
        monkeypatch.setattr(sphinx, "find_spec", lambda name: None)
    shutil.copytree(DEMO / "reference", tmp_path / "generated")
    for clip in CLIPS:
        put(tmp_path / "text" / f"{clip}.txt", "положи карту рядом")
    result = tfgeval.score(tmp_path, metrics=METRICS, jobs=1)
    assert result.rows == by_ear.rows
    assert [cause in one.message for one in result.notices if one.code == "transcript_unused"] == [True] * 3


def test_other_languages_get_values(need, data, tmp_path):
    need(*WEIGHTS)
    for language in ("hindi", "polish"):
        shutil.copy(data / "speakers" / f"{language}.mp4", tmp_path)
    result = tfgeval.score(tmp_path, metrics=["coarticulation"])
    assert all(1 < clip.metrics["coarticulation"] < 1.4 for clip in result.clips.values())
