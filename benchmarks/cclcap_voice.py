"""How good is CCLCap's voice? python -m benchmarks.cclcap_voice MODEL SOURCE OTHER_GRID_TAKE...

SOURCE holds readings of the test takes. The other takes are speakers that the model never heard.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import tfgeval
from reference_model.cclcap.render import Renderer
from reference_model.cclcap.spectra import spectrogram, vocoded
from tfgeval.errors import Unmeasurable
from tfgeval.features.speech import sphinx
from tfgeval.features.speech.phones import UNKNOWN
from tfgeval.media.write import write_sound
from tfgeval.results.tables.formats import Table, number, render

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
GRID_WORDS = (
    ("bin", "lay", "place", "set"),
    ("blue", "green", "red", "white"),
    ("at", "by", "in", "with"),
    ("again", "now", "please", "soon"),
)
METRICS = ("mcd", "msd", "wer")


def sentence(name):
    """A GRID take is named by the first letters of its words."""
    initials = name[:3] + name[5]
    *first, last = (
        next(w for w in words if w[0] == c) for words, c in zip(GRID_WORDS, initials, strict=True)
    )
    return " ".join([*first, name[3], DIGITS[int(name[4].replace("z", "0"))], last])


def aligns(sound, words):
    """Whether the forced aligner places every word, and finds that each fits its sound."""
    try:
        phones = sphinx.align(sound, words)
    except Unmeasurable:
        return False
    return len({phone.word for phone in phones if phone.label != UNKNOWN}) == len(words)


def row(label, sounds, references):
    with TemporaryDirectory() as folder:
        run = Path(folder)
        (run / "text").mkdir()
        for name, sound in sounds.items():
            write_sound(run / "generated" / f"{name}.wav", sound)
            (run / "text" / f"{name}.txt").write_text(sentence(name))
            if name in references:
                write_sound(run / "reference" / f"{name}.wav", references[name])
        scores = tfgeval.score(run, protocol="speech").metrics
    aligned = sum(aligns(sound, sentence(name).split()) for name, sound in sounds.items())
    cells = [number(scores[name].value, scores[name].digits, scores[name].ci95) for name in METRICS]
    return [label, *cells, f"{aligned} of {len(sounds)}"]


def main(model, source, *others):
    renderer = Renderer(model)
    real = {take.name: renderer.data.sound(take) for take in renderer.data.takes("test")}
    voices = {
        "The target": real,
        "The source": {name: renderer.read(source / f"{name}.wav") for name in real},
        "Other speakers": {file.stem: renderer.read(file) for file in others},
    }
    rows = [
        row("The target, through the vocoder", {n: vocoded(spectrogram(s)) for n, s in real.items()}, real)
    ]
    for label, sounds in voices.items():
        converted = {name: renderer.hear(sound, None)[0] for name, sound in sounds.items()}
        rows += [row(label, sounds, real), row(f"{label}, converted", converted, real)] if sounds else []
    print(render([Table(["Speech", *METRICS, "Sentences that align"], rows)], "markdown"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
