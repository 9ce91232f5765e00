"""What any generator needs of the recordings: tracking, cameras, masks, sound and the prepared data."""
