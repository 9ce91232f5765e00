"""Probing, decoding and encoding, all through PyAV."""
