"""The tables and figures of the two papers, made from our results."""
