"""AVIST: its networks, its volume rendering and its training step."""

from reference_model.footage.extra import require

require("torch", "threadpoolctl")
