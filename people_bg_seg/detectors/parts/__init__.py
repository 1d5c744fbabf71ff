"""The deformable part model."""
