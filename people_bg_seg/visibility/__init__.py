"""What the camera cannot see, which must not be called background."""
