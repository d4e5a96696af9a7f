import numpy as np

from pixlabel.learn.experts import fit_product, product
from pixlabel.learn.network import Network

CLASSES, CONTEXT = 8, 100


def test_a_product_gives_the_weighted_mean_of_logits():
    rng = np.random.default_rng(0)
    inputs, labels = rng.standard_normal((50, 7), np.float32), rng.integers(2, size=50)
    first = Network.fit(inputs, labels, np.ones(3), hidden=(6, 5), shortcuts=4, steps=9, seed=0)
    second = Network.fit(inputs[:, 4:], labels, np.ones(3), hidden=(4, 3), steps=9, seed=1)
    expected = 0.75 * first(inputs) + 0.25 * second(inputs[:, 4:])
    np.testing.assert_allclose(product(first, second, 0.25)(inputs), expected, atol=1e-5)


def regions(seed, telling):
    """32 regions of 50 pixels. Each has a context of its own, and its class shows in one place only."""
    rng = np.random.default_rng(seed)
    region = np.arange(32).repeat(50)
    labels = (region % CLASSES).astype(np.uint8)
    context, pixels = rng.standard_normal((32, CONTEXT))[region], rng.standard_normal((len(region), CLASSES))
    if telling == "pixels":
        pixels += 4 * np.eye(CLASSES)[labels]
    else:
        context += 3 * (np.arange(CONTEXT) % CLASSES == labels[:, None])
    return np.hstack([context, pixels]).astype(np.float32), labels, region < CLASSES


def fit_and_score(telling):
    inputs, labels, held_out = regions(0, telling)
    settings = {"context": CONTEXT, "balance": 0.4, "hidden": (16, 16), "steps": 300, "seed": 0}
    network, _ = fit_product(inputs, labels, held_out, np.bincount(labels), **settings)
    inputs, labels, _ = regions(1, telling)
    return network, (network(inputs).argmax(axis=1) == labels).mean()


def test_decisive_pixels_outweigh_a_context_that_only_names_the_region():
    assert fit_and_score("pixels")[1] > 0.95


def test_the_second_network_is_dropped_where_it_does_not_help():
    network, accuracy = fit_and_score("context")
    assert accuracy > 0.95
    assert len(network.biases[0]) == 16
