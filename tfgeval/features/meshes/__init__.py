"""Sequences of 3-D meshes."""
