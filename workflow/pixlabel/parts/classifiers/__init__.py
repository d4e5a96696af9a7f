"""From codes to the log-probabilities of each cell."""
