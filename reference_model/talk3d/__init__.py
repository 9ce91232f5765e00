"""Talk3D: a fixed triplane of one person, which the sound edits."""

from reference_model.footage.extra import require

require("torch")
