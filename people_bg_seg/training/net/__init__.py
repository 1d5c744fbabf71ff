"""`train net`. Only this package imports torch."""
