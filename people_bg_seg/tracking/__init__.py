"""What one frame takes from those before it."""
