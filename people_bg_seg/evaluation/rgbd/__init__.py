"""`evaluate` on recordings: the people cloud on RGB-D frames, and tracks."""
