"""Where people are, in metres."""
