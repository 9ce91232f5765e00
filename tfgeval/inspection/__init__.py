"""What is wrong with a pair of clips, found before any score is trusted."""
