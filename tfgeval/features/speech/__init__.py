"""What a sound holds: its phones, words and timbre."""
