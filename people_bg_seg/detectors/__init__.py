"""The person detectors, their fusion, and the calibration of their threshold."""
