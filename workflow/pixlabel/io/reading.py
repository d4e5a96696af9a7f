"""What a model remembers of how its images were read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """How a file becomes an 8-bit RGB image. A model stores this, so new images are read like its own."""

    channels: tuple[int, ...] | None = None
    black: float = 0.0  # black and white apply to files deeper than 8 bits
    white: float | None = None
