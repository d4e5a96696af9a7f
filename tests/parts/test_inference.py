from dataclasses import dataclass

import cv2
import numpy as np

from pixlabel.core.grid import Grid, Window
from pixlabel.core.protocols import Codes
from pixlabel.core.threads import using_threads
from pixlabel.learn.budget import within_budget
from pixlabel.learn.kmeans import kmeans, nearest
from pixlabel.parts.encoding import encode, sample
from pixlabel.parts.inference import infer


@dataclass
class Fixed:
    values: np.ndarray
    stride: int = 1

    def log_probabilities(self, codes, window):
        return self.values[window.slices()].copy()


@dataclass
class Blur:
    tile: int
    stride: int = 2
    margin: int = 3

    def __call__(self, image):
        return cv2.blur(image, (7, 7))[::2, ::2]


def test_the_prior_is_stretched_over_the_whole_image_whatever_the_window():
    prior = np.random.default_rng(0).random((3, 4, 2), np.float32)
    codes, window = Codes.of({"image": Grid(np.zeros((30, 50, 3)), 1)}), Window(7, 20, 30, 41)
    scores = infer(Fixed(np.zeros((30, 50, 2), np.float32)), prior, codes, window)
    np.testing.assert_allclose(scores.values, cv2.resize(prior, (50, 30))[window.slices()], atol=1e-5)


def test_a_class_is_kept_if_it_matters_in_a_single_cell():
    values = np.tile(np.float32([0, -20, -20, -np.inf]), (5, 5, 1))
    values[4, 4, 2] = -3
    assert infer(Fixed(values), None, Codes((5, 5), None), Window(0, 0, 5, 5)).classes.tolist() == [0, 2]


def test_tiles_change_neither_codes_nor_samples():
    image = np.random.default_rng(0).integers(0, 256, (77, 101, 3), np.uint8)
    with using_threads(3):
        np.testing.assert_array_equal(encode(Blur(20), image).values, Blur(0)(image))
        np.testing.assert_array_equal(sample(Blur(20), image, seed=1), sample(Blur(500), image, seed=1))


def test_nearest_agrees_with_all_distances():
    rng = np.random.default_rng(0)
    points, centres = rng.random((3000, 5), np.float32), rng.random((20, 5), np.float32)
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    np.testing.assert_allclose(
        distances[range(3000), nearest(points, centres)], distances.min(axis=1), atol=1e-5
    )


def test_kmeans_ends_on_the_means_of_its_clusters_with_any_number_of_threads():
    rng = np.random.default_rng(0)
    points = (rng.normal(0, 1, (20000, 2)) + 20 * rng.integers(0, 2, (20000, 1))).astype(np.float32)
    centres = kmeans(points, 2, seed=0)
    np.testing.assert_allclose(sorted(centres[:, 0]), [0, 20], atol=0.1)
    with using_threads(3):
        np.testing.assert_array_equal(kmeans(points, 2, seed=0), centres)


def test_a_budget_keeps_a_rare_class_and_says_that_it_samples(caplog):
    class_pixels = np.tile([9, 0], (100, 1))
    class_pixels[77, 1] = 1
    chosen = within_budget(class_pixels, np.ones(100), 5, seed=0)
    assert len(chosen) == 5
    assert 77 in chosen
    assert "5 of 100" in caplog.text
