"""People and background in three dimensions."""
