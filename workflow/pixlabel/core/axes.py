"""The letters by which users name an array's axes."""


def checked_letters(axes: str) -> str:
    """In capitals. Raises ValueError."""
    letters = axes.upper()
    if not {"Y", "X"} <= set(letters) <= set("TZCYXS") or len(set(letters)) < len(letters):
        raise ValueError(
            f"{axes} must hold Y and X, and may hold C for bands, Z for slices and T for frames, each once"
        )
    return letters
