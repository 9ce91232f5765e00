"""AVIST: its networks, its volume rendering and its training step."""
