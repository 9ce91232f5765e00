"""Copy the context-free phones of pocketsphinx's English model into the package, in half precision.

python -m benchmarks.copy_phone_model
"""

import shutil

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.features.speech import phone_model, sphinx

STREAMS, DENSITIES, CEPSTRA, STATES, SENONES = 3, 128, 13, 3, 5126


def original() -> Arrays:
    """Every array starts with streams x phones."""
    folder, phones = sphinx.model_folder() / "en-us", len(phone_model.PHONES)
    shape = (phones, STREAMS, DENSITIES, CEPSTRA)
    mean, variance = (  # each file ends with its numbers and a checksum
        np.frombuffer((folder / name).read_bytes()[-4 * np.prod(shape) - 4 : -4], "<f4").reshape(shape)
        for name in ("means", "variances")
    )
    codes = np.fromfile(folder / "sendump", np.uint8)[-STREAMS * DENSITIES * SENONES :]
    codes = codes.reshape(STREAMS, DENSITIES, SENONES)[..., : phones * STATES]
    return {
        "mean": mean.swapaxes(0, 1).astype(np.float16),
        "precision": (1 / np.maximum(variance, 1e-4)).swapaxes(0, 1).astype(np.float16),
        "weight_code": codes.reshape(STREAMS, DENSITIES, phones, STATES).transpose(0, 2, 3, 1),
    }


if __name__ == "__main__":
    np.savez_compressed(phone_model.FILE, **original())
    shutil.copyfile(sphinx.model_folder() / "en-us" / "README", phone_model.FILE.with_suffix(".LICENSE"))
