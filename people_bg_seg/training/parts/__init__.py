"""Training the part model and its silhouettes."""
