"""Training the cover network, on photographs with painted obstructions. It needs no labels."""
