"""Small datasets on disk, for the tests of reading."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pixlabel.config.dataset import Dataset
from pixlabel.core.errors import InputError
from pixlabel.datasets.inventory import inventory
from pixlabel.datasets.survey import survey
from pixlabel.io.label_files import read_labels

SHAPE = (24, 32)
BANDS = np.repeat(np.arange(3, dtype=np.uint8), 8)[:, None].repeat(32, axis=1)  # three solid classes
COLOURS = np.array([(0, 0, 128), (0, 128, 0), (128, 0, 0)], np.uint8)
TRAIN_ONLY = {"train": 1}


def photo(name, shape=SHAPE):
    seed = hashlib.sha256(str(name).encode()).digest()
    return np.random.default_rng(list(seed)).integers(0, 256, (*shape, 3), dtype=np.uint8)


def save(path, content=None, **options):
    """Write text, bytes, a picture or an array. Without content, a photo that is unique to the path."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = photo(path) if content is None else content
    if isinstance(content, str | bytes):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    elif path.suffix == ".npy":
        np.save(path, content)
    elif path.suffix == ".txt":
        np.savetxt(path, content, fmt="%d")
    else:
        (content if isinstance(content, Image.Image) else Image.fromarray(content)).save(path, **options)
    return str(path)


def paletted(indices, colours):
    picture = Image.fromarray(np.asarray(indices, np.uint8))
    picture.putpalette(np.asarray(colours, np.uint8).tobytes())
    return picture


def with_masks(masks, shape=SHAPE):
    """`masks/<file>` for each entry, and a photo for it in `images`."""
    for file, mask in masks.items():
        save(f"masks/{file}", mask)
        save(f"images/{Path(file).with_suffix('.png')}", photo(file, shape))


def run(**settings):
    dataset = Dataset(**{"images": "images", "masks": "masks", "split": TRAIN_ONLY} | settings)
    inventory(dataset)
    return survey(dataset, Path("truth"))


def truths(found):
    return {sample.name: read_labels(f"truth/{sample.labels_digest}.png") for sample in found.samples}


def refusal(**settings):
    with pytest.raises(InputError) as caught:
        run(**settings)
    return str(caught.value)
