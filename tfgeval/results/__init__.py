"""The result file and everything that works from it alone."""
