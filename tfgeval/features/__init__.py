"""Costly things that are computed once and cached by content."""
