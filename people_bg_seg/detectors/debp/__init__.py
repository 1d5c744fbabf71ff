"""From part scores to a confidence map: the paper's six variants."""
