import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlabel.core.grid import VOID, Scores, Window, cell_labels, tiles
from pixlabel.core.scaling import resized_labels, scaled_truth
from pixlabel.core.tiling import labelling_tiles
from pixlabel.core.workload import SCORES_PER_TILE

seeded = settings(max_examples=50)
shapes = st.tuples(st.integers(1, 90), st.integers(1, 90))


@seeded
@given(shapes, st.integers(5, 60), st.integers(1, 9))
def test_tiles_cover_each_pixel_once_and_start_on_the_grid(shape, side, align):
    covered = np.zeros(shape, int)
    for window in tiles(shape, side, align):
        covered[window.slices()] += 1
        assert window.top % align == window.left % align == 0
    assert (covered == 1).all()


def test_more_classes_make_smaller_tiles():
    def largest(classes):
        return max(np.prod(tile.core.shape) for tile in labelling_tiles((5000, 5000), 1, classes))

    assert largest(150) * 150 <= SCORES_PER_TILE < largest(3) * 150


@seeded
@given(shapes, st.integers(1, 7), st.integers(0, 99))
def test_a_cell_takes_its_commonest_label_that_is_not_void(shape, stride, seed):
    labels = np.random.default_rng(seed).choice(np.uint8([0, 3, 200, VOID]), shape, p=[0.1, 0.1, 0.1, 0.7])
    for (row, column), found in np.ndenumerate(cell_labels(labels, stride)):
        cell = labels[row * stride : (row + 1) * stride, column * stride : (column + 1) * stride]
        assert found == (np.bincount(cell[cell != VOID]).argmax() if (cell != VOID).any() else VOID)


def test_scores_give_the_datasets_classes_at_every_pixel():
    values = np.log(np.float32([[[0.75, 0.25], [0.1, 0.9]]]))
    scores = Scores(values, 2, np.array([1, 3]), Window(0, 0, 1, 3))
    assert scores.labels().tolist() == [[1, 1, 3]]
    np.testing.assert_allclose(scores.probabilities(4)[0, 0], [0, 0.75, 0, 0.25], rtol=1e-6)


def test_a_one_pixel_stroke_survives_shrinking():
    for row in range(8):
        labels = np.full((8, 8), VOID, np.uint8)
        labels[row] = 2
        assert (scaled_truth(labels, 0.25) == 2).sum() == 2


def test_enlarged_labels_stay_centred():
    assert resized_labels(np.uint8([[1, 2]]), (1, 6)).tolist() == [[1, 1, 1, 2, 2, 2]]
