"""Model files of every released format still open, and label as they did."""

import lzma
from pathlib import Path

import pytest

from pixlabel.model import FORMAT_VERSION, load
from support import read

HERE = Path(__file__).parent


def test_every_format_has_its_files():
    assert {path.parent.name for path in HERE.glob("*/*.h5.xz")} == {
        f"format{n + 1}" for n in range(FORMAT_VERSION)
    }


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("*/*.h5.xz")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_a_released_model(path, tmp_path):
    method = path.name.partition(".")[0]
    (tmp_path / "model.h5").write_bytes(lzma.decompress(path.read_bytes()))
    model = load(tmp_path / "model.h5")
    assert model.classes == ["0", "1", "2"]
    if method == "dinov2":
        pytest.importorskip("torch")
    # Another processor may round a few near ties the other way.
    assert (model.label(path.with_name("image.png")) == read(path.with_name(f"{method}.png"))).mean() > 0.99
