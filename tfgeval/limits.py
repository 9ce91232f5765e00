"""Sizes past which input is refused. All lie above 4K, an hour and 10,000 clips."""

PICTURE_SIDE = 8192
CLIP_SECONDS = 4 * 3600
CLIP_FRAMES = 1_000_000
CLIPS = 200_000
TEXT_BYTES = 16 * 2**20
TABLE_BYTES = 2 * 2**30
