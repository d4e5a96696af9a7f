"""scikit-image's trainable segmentation: multi-scale features under a random forest."""

import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from script import Sampled, main
from skimage.feature import multiscale_basic_features
from skimage.future import predict_segmenter
from sklearn.ensemble import RandomForestClassifier

features = partial(multiscale_basic_features, sigma_min=1, sigma_max=16, channel_axis=2)


def train(sampled: Sampled, model: str) -> None:
    values, labels = zip(*((features(image)[at], labels) for image, at, labels in sampled), strict=True)
    forest = RandomForestClassifier(50, min_samples_leaf=3, random_state=0, n_jobs=-1)
    Path(model).write_bytes(pickle.dumps(forest.fit(np.concatenate(values), np.concatenate(labels))))


def load(model: str) -> Callable:
    forest = pickle.loads(Path(model).read_bytes())
    return lambda image: predict_segmenter(features(image), forest)


main(train, load, pixels=500)
