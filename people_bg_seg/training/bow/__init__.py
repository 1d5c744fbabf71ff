"""`train bow`. Only this package imports scikit-learn."""
