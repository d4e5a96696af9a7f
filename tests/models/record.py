"""Stores a tiny model of each method in today's format, with its labels. Run it once for each new format:

PYTHONPATH=tests python tests/models/record.py
"""

import lzma
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import transformers

from pixlabel.model import FORMAT_VERSION, load
from support import build, configuration, save, scene, write_dataset

FOLDER = Path(__file__).absolute().with_name(f"format{FORMAT_VERSION}")
METHODS = {
    "local_global": {"hue_bins": 6, "saturation_bins": 1, "value_bins": 1, "mirror_patches": True},
    "textonboost": {"prior": "chi2", "words": 4, "mirror_patches": False},
    "combined": {
        "fisher_cues": ["rootsift", "band_energy", "colour_patches", "hsv_lbp"],
        "fisher_words": 1,
        "context_radii": [12],
    },
    "dinov2": {"backbone": "backbone", "precision": "float32"},
    "scikit_image": {"pixels_per_image": 500},
}

FOLDER.mkdir()
with TemporaryDirectory() as work, chdir(work):
    write_dataset(Path())
    tiny = transformers.Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=2, image_size=28)
    transformers.Dinov2Model(tiny).save_pretrained("backbone")
    save(FOLDER / "image.png", image := scene(99)[0])
    for method, keys in METHODS.items():
        build(configuration(method, **keys))
        (FOLDER / f"{method}.h5.xz").write_bytes(lzma.compress(Path("results/one/model.h5").read_bytes()))
        save(FOLDER / f"{method}.png", load("results/one/model.h5").label(image))
