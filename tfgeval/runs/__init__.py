"""Run folders, generators' own layouts and the pairing of clips."""
