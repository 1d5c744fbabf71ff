"""`segment`: its jobs, where they run, and its report."""
