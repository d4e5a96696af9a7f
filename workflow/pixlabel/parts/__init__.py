"""The parts that methods are made of. Each turns arrays into arrays, and knows no file."""
