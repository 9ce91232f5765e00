"""CCLCap-AE-AVSS: anyone's speech becomes the target's voice, and that voice moves the target's lips."""

from reference_model.footage.extra import require

require("torch", "librosa")
