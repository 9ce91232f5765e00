"""Intervals, paired tests and the rule of what may be compared."""
