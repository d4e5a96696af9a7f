from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from pixlabel.core.grid import VOID
from pixlabel.core.protocols import NoCheckpoints
from pixlabel.core.threads import using_threads
from pixlabel.io.checkpoint_files import CheckpointFiles
from pixlabel.learn.unet.cpu_layers import CpuLayers
from pixlabel.learn.unet.layout import Layout, Scene
from pixlabel.learn.unet.patches import Patches, tokens_at
from pixlabel.learn.unet.weights import UnetWeights

torch = pytest.importorskip("torch")
descent = pytest.importorskip("pixlabel.learn.unet.descent")
layers = pytest.importorskip("pixlabel.learn.unet.torch_layers")


def blobs(seed, shape):
    """Too noisy to label pixel by pixel."""
    rng = np.random.default_rng(seed)
    labels = (ndimage.gaussian_filter(rng.normal(size=shape), (0, *[3] * (len(shape) - 1))) > 0).astype(
        np.uint8
    )
    return (labels + rng.normal(-0.5, 0.6, shape)).astype(np.float32)[..., None], labels


def trained(shape, pooling, steps, checkpoints=None, stop_at=None):
    def batch(step):
        if step == stop_at:
            raise KeyboardInterrupt
        images, labels = blobs(step, shape)
        labels[:, ::2] = VOID
        return descent.Batch(images, labels, None)

    start = UnetWeights.initial(1, 2, 0, pooling, [0])
    return descent.Learner(start, "unet").descend(batch, steps, checkpoints or NoCheckpoints())


@pytest.mark.parametrize(
    "shape, pooling",
    [((4, 32, 32), ((2, 2), (2, 2))), ((2, 8, 16, 16), ((1, 2, 2), (2, 2, 2)))],
    ids=["plane", "volume"],
)
def test_it_learns_from_partial_masks(shape, pooling):
    (image, *_), (labels, *_) = blobs(999, shape)
    found = CpuLayers(trained(shape, pooling, 60))(image).argmax(axis=-1)
    assert (found == labels).mean() > 0.9 > ((image[..., 0] > 0) == labels).mean()


@pytest.mark.parametrize(
    "shape, pooling, classes, token_width",
    [
        ((4, 4, 1), ((2, 2),) * 2, 2, 0),
        ((48, 112, 3), ((2, 2),) * 4, 19, 24),
        ((10, 22, 21), ((2, 2),), 3, 0),
        ((4, 24, 40, 2), ((1, 2, 2), (2, 2, 2), (2, 2, 2)), 3, 0),
    ],
)
def test_the_cpus_own_layers_equal_pytorchs(shape, pooling, classes, token_width, monkeypatch):
    monkeypatch.setattr("pixlabel.core.torch_setup.get_host_cpu_features", dict)
    rng, start = np.random.default_rng(0), UnetWeights.initial(shape[-1], classes, token_width, pooling, [0])
    weights = UnetWeights(
        {name: 2.5 * kernel for name, kernel in start.kernels.items()},
        {name: rng.standard_normal(len(bias), np.float32) / 4 for name, bias in start.biases.items()},
        pooling,
    )
    inputs = [rng.standard_normal(own, np.float32) for own in (shape, (3, 7, token_width)) if own[-1]]
    expected = layers.torch_labeller(weights)(*inputs)
    np.testing.assert_allclose(CpuLayers(weights)(*inputs), expected, atol=1e-4 * np.abs(expected).max())


def test_a_run_that_goes_on_from_a_checkpoint_ends_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(descent, "CHECKPOINT_SECONDS", 0)
    job, files = ((2, 16, 16), ((2, 2),), 12), CheckpointFiles(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        trained(*job, files, stop_at=7)
    resumed, whole = trained(*job, files, stop_at=3), trained(*job)
    assert all(np.array_equal(resumed.kernels[name], kernel) for name, kernel in whole.kernels.items())


def test_helpers_change_no_weight():
    alone = trained((2, 32, 32), ((2, 2), (2, 2)), 8)
    with using_threads(4):
        helped = trained((2, 32, 32), ((2, 2), (2, 2)), 8)
    assert all(np.array_equal(helped.kernels[name], kernel) for name, kernel in alone.kernels.items())


def test_the_convolution_that_defers_its_kernel_has_pytorchs_gradients():
    values, kernel = (torch.randn(shape, requires_grad=True) for shape in ((2, 3, 4, 6, 6), (5, 3, 1, 3, 3)))
    deferred, expected = (
        [],
        torch.autograd.grad(layers.convolved(values, kernel, None).square().sum(), (values, kernel)),
    )
    descent._Convolution.apply(values, kernel, deferred.append).square().sum().backward()
    torch.testing.assert_close((values.grad, deferred[0]()), expected)


def test_orthogonalising_keeps_the_singular_vectors():
    matrix = np.random.default_rng(0).normal(size=(8, 6, 3, 3)).astype(np.float32)
    ours = descent.orthogonalised(torch.tensor(matrix), torch.float32).numpy().reshape(8, -1)
    left, _, right = np.linalg.svd(matrix.reshape(8, -1), full_matrices=False)
    np.testing.assert_allclose(left.T @ ours @ right.T, 0.9 * np.eye(8), atol=0.25)


def test_the_loss_is_cross_entropy_plus_dice_over_the_labelled_pixels():
    rng = np.random.default_rng(0)
    logits, labels = (
        torch.tensor(rng.normal(size=(2, 3, 5, 5))).float(),
        rng.choice([0, 1, 2, VOID], (2, 5, 5)),
    )
    entropy = torch.nn.functional.cross_entropy(logits, torch.tensor(labels), ignore_index=VOID)
    chances, true = (
        logits.softmax(1).movedim(1, -1).numpy()[labels != VOID],
        np.eye(3)[labels[labels != VOID]],
    )
    dice = (2 * (chances * true).sum(0) + 1) / ((chances + true).sum(0) + 1)
    assert float(descent._loss(logits, torch.tensor(labels))) == pytest.approx(
        float(entropy) + 1 - dice.mean()
    )


def test_a_patchs_bands_labels_and_tokens_lie_on_each_other():
    places = np.dstack(np.indices((200, 240))).astype(np.float32)
    scene = Scene(places, (places[..., 1] // 40).astype(np.uint8), places[4::8, 4::8] - 0.5)
    layout = Layout(1, 64, 8, 5, turns=True, mirrors=True, jitter=0)
    for seed in range(5):
        bands, labels, tokens = Patches([scene], layout, 8).batch(np.random.default_rng(seed))
        assert (np.rint(bands[..., 1]) // 40 == labels)[labels != VOID].mean() > 0.99
        middles = bands.reshape(8, 4, 16, 4, 16, 2).mean(axis=(2, 4))
        assert np.median(np.abs(0.7 * tokens - middles)[tokens != 0]) < 0.1


def test_tokens_are_interpolated_as_scipy_does():
    tokens, way = np.random.default_rng(0).normal(size=(6, 7, 1)), np.array([[1, 0, 5], [0, 1, 9]])
    rows, columns = np.indices((5, 6)) * 16 + 8.0
    expected = ndimage.map_coordinates(
        tokens[..., 0], [(rows + 9) / 14 - 0.5, (columns + 5) / 14 - 0.5], order=1, mode="nearest"
    )
    np.testing.assert_allclose(tokens_at(tokens, 14, way, (80, 96), 16)[..., 0], expected, atol=1e-5)


def layout_of(labels, texture=None):
    bands = np.random.default_rng(0).normal(size=labels.shape) if texture is None else texture
    return Layout.of([Scene(bands[..., None], labels.astype(np.uint8), None)], 2)


def test_the_layout_follows_the_images():
    rows, columns = np.indices((600, 600))
    usual = layout_of((rows // 6 + columns // 6) % 2)
    assert usual == Layout(1, 128, 4, 5, turns=True, mirrors=True, jitter=usual.jitter)
    assert layout_of((rows // 150 + columns // 150) % 2) == replace(usual, shrink=4)
    assert not layout_of(rows > 300).turns
    assert layout_of(columns[:40, :50] > 25).patch == 32
    left = columns < 300
    assert not layout_of(left, np.sin(np.where(left, rows, columns))).turns
    assert not layout_of(left, np.sin(np.where(left, rows + columns, rows - columns))).mirrors
