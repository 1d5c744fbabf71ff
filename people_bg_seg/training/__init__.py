"""One recipe per packaged model."""
