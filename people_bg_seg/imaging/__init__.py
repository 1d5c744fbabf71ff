"""What every stage shares: array types, boxes, resizing, confidence levels, image files and vector kernels."""
