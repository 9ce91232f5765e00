"""AVIST, the reference talking-head model."""
