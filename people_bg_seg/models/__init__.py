"""The packaged weights and their model cards."""
