"""SyncNet's face tracks, and its distances between lips and sound."""
