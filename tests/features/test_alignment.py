"""The embedded aligner, on the demo's synthetic voice and on real speech."""

import numpy as np
import pytest

from benchmarks.copy_phone_model import original
from benchmarks.takes import grid_words
from tests.features.made import CLIPS, DEMO
from tfgeval.errors import Unmeasurable
from tfgeval.features.speech import acoustics, phone_model, sphinx
from tfgeval.features.speech.transcript import read_words, spoken_words
from tfgeval.media.sound import RATE, read_sound, to_pcm16

pocketsphinx = pytest.importorskip("pocketsphinx")

SOUNDS = {clip: read_sound(DEMO / "audio" / f"{clip}.wav") for clip in CLIPS}
WORDS = {clip: read_words(DEMO / "text" / f"{clip}.txt") for clip in CLIPS}
TIME = np.arange(3 * RATE) / RATE
NOTES = sum(np.sin(2 * np.pi * h * TIME * 220 * 2 ** (TIME // 0.25 % 5 / 6)) / h for h in range(1, 6))


def word_starts(phones):
    return np.array(list({phone.word: phone.start for phone in reversed(phones)}.values())[::-1])


def test_the_cepstra_are_those_of_pocketsphinx(tmp_path):
    samples = SOUNDS["apples"] + np.random.default_rng(0).normal(0, 0.003, len(SOUNDS["apples"]))
    decoder = pocketsphinx.Decoder(loglevel="FATAL", lm=None, mfclogdir=str(tmp_path))
    decoder.config["remove_noise"] = False
    decoder.reinit_feat()
    decoder.set_align_text("maybe")
    decoder.start_utt()
    decoder.process_raw(to_pcm16(samples).tobytes(), full_utt=True)
    decoder.end_utt()
    theirs = np.fromfile(next(tmp_path.iterdir()), ">f4")[1:].reshape(-1, 13)[2:400]
    ours = acoustics.cepstra(acoustics.log_bands(samples[125:]))[2:400]  # our steps are centred
    assert np.abs((ours - theirs) - (ours - theirs).mean(axis=0)).max() < 0.05 * theirs.std()


def test_the_phone_model_is_that_of_pocketsphinx():
    with np.load(phone_model.FILE) as ours:
        assert all(np.array_equal(ours[name], theirs) for name, theirs in original().items())


def test_the_phones_are_the_transcripts_and_follow_a_delay():
    phones = sphinx.align(SOUNDS["apples"], WORDS["apples"])
    assert " ".join(phone.label for phone in phones).startswith("M EY B IY W IY K")
    late = sphinx.align(np.pad(SOUNDS["apples"], (RATE // 2, 0)), WORDS["apples"])
    assert word_starts(late) - word_starts(phones) == pytest.approx(0.5, abs=0.021)


def test_an_alignment_does_not_depend_on_earlier_ones():
    first = sphinx.align(SOUNDS["paper"], WORDS["paper"])
    sphinx.align(SOUNDS["boats"], WORDS["boats"])
    assert sphinx.align(SOUNDS["paper"], WORDS["paper"]) == first


def test_numbers_punctuation_and_unknown_words_lose_only_themselves():
    plain = sphinx.align(SOUNDS["paper"], WORDS["paper"])
    odd = sphinx.align(
        SOUNDS["paper"], spoken_words("PUT the mahpp, beside the payperr; and remember to come home by 5!")
    )
    assert [phone.label for phone in odd].count("SPN") == 2
    assert word_starts(odd) == pytest.approx(word_starts(plain), abs=0.05)


def test_a_long_clip_finds_its_place_again_after_speech_that_the_transcript_lacks():
    order = [*CLIPS * 2, *["foreign"] * 6, *CLIPS * 3]
    sounds = SOUNDS | {"foreign": SOUNDS["boats"][::-1]}
    phones = sphinx.align(
        np.concatenate([sounds[c] for c in order]), [w for c in order for w in WORDS.get(c, [])]
    )
    alone = word_starts(sphinx.align(SOUNDS["paper"], WORDS["paper"]))
    last = sum(len(sounds[clip]) for clip in order[:-1]) / RATE
    assert word_starts(phones)[-len(alone) :] == pytest.approx(last + alone, abs=0.05)
    lacking = np.array([6.5, 11.5]) * len(SOUNDS["boats"]) / RATE
    assert not [p for p in phones if p.label != "SPN" and lacking[0] < p.start < lacking[1]]


@pytest.mark.parametrize(
    ("samples", "words", "said"),
    [
        (0 * TIME, WORDS["paper"], "no clear speech was heard in 3.0 s"),
        (np.zeros(20), WORDS["paper"], "no clear speech"),
        (np.random.default_rng(0).normal(0, 0.1, 3 * RATE), WORDS["paper"], "no clear speech"),
        (0.2 * NOTES * np.exp(-8 * (TIME % 0.25)), WORDS["paper"], "no clear speech"),
        (SOUNDS["paper"], WORDS["boats"], r"transcript fits only 0.0 of \d.\d s"),
        (SOUNDS["paper"], WORDS["paper"][:4], "transcript fits only"),
    ],
    ids=["silence", "a click", "hiss", "music", "other text", "a third of the text"],
)
def test_what_cannot_be_aligned_has_a_reason(samples, words, said):
    with pytest.raises(Unmeasurable, match=said):
        sphinx.align(samples, words)


def test_word_starts_agree_with_those_of_grid(data):
    errors = []
    for take in sorted((data / "grid" / "s1").glob("*.mpg"))[:10]:
        starts, words = zip(*grid_words(take), strict=True)
        errors += list(word_starts(sphinx.align(read_sound(take), words)) - starts)
    assert np.median(np.abs(errors)) < 0.03
