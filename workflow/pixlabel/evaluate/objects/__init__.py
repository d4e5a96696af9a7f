"""Objects: their numbers, their measurements, and how well they match the true ones."""
