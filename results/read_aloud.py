"""Make a synthetic source speaker for CCLCap: a Piper voice reads the words of each take.

    pip install piper-tts
    python results/read_aloud.py DATA OUTPUT

DATA is what `avist prepare` wrote. The voice was trained on LJ Speech, which is in the public domain.
"""

import json
import sys
import wave
from pathlib import Path

from huggingface_hub import hf_hub_download
from piper import PiperVoice

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
LETTER_A = "[[ \N{MODIFIER LETTER VERTICAL LINE}e\N{LATIN LETTER SMALL CAPITAL I} ]]"


def spoken(words: str) -> str:
    """GRID's sentences hold lone letters, and Piper would take `a` for the article."""
    return " ".join(LETTER_A if word == "a" else word for word in words.split()) + "."


def main(data: Path, output: Path) -> None:
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json")))
    output.mkdir(parents=True, exist_ok=True)
    for take in json.loads((data / "data.json").read_text(encoding="utf-8"))["takes"]:
        if take["transcript"]:
            with wave.open(str(output / f"{take['name']}.wav"), "wb") as file:
                voice.synthesize_wav(spoken(take["transcript"]), file)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
