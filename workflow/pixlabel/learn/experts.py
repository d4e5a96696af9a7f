"""A product of two networks: one sees context and pixel cues, the other pixel cues alone.

With few regions of each class, the first tells them apart by their context and overlooks a decisive colour.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import call

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.core.workers import process_map
from pixlabel.learn.network import Network
from pixlabel.learn.quality import quality, tally

CONTEXT_DECAY = 1.0  # strong, or the network learns to recognise the training images
# Context is made of probabilities. One that hardly varies among the held-out scores of a few images may be
# anywhere on a new image, so standardising must not magnify it.
LEAST_DEVIATION = 0.25
SHARES = (0.0, 0.25, 0.5, 0.75, 0.95)  # of the second network
LEAST_GAIN = 0.002  # in quality, for which a second network is worth its time
JUDGED = 30_000


def fit_product(
    inputs: Array,
    labels: Array,
    held_out: Array,
    class_pixels: Array,
    *,
    context: int,
    balance: float,
    hidden: Sequence[int],
    steps: int,
    seed: int,
    few_images: bool = False,
) -> tuple[Network, bool]:
    """Also whether the pixel cues decide nearly alone.

    The first `context` inputs are the context. A short trial without `held_out` decides the shares.

    In `few_images`, a trial flatters the context, so the second network wins a tie.
    """
    pixels_per_sample = class_pixels / np.maximum(np.bincount(labels, minlength=len(class_pixels)), 1)
    weights = pixels_per_sample * np.maximum(class_pixels, 1.0) ** -balance
    least = LEAST_DEVIATION * (np.arange(inputs.shape[1]) < context)

    def experts(chosen: Array | slice, steps: int) -> list[Callable[[], Network]]:
        fit = partial(Network.fit, labels=labels[chosen], class_weights=weights, hidden=hidden, seed=seed)
        in_context = partial(fit, shortcuts=context, weight_decay=CONTEXT_DECAY, least_deviation=least)
        return [
            partial(in_context, inputs[chosen], steps=steps),
            partial(fit, inputs[chosen, context:], steps=steps),
        ]

    # One network's descent is serial, so all of them go side by side.
    trials = experts(~held_out, 1 + steps // 2) if held_out.any() else []
    first, second, *tried = process_map(call, experts(slice(None), steps) + trials)
    share = SHARES[1]
    if tried:
        chances = pixels_per_sample[labels] * held_out  # as often as in the images, not as in the sample
        judged = np.random.default_rng(seed).choice(len(labels), JUDGED, p=chances / chances.sum())
        share = best_share(tried[0], tried[1], inputs, labels, judged, few_images)
    return product(first, second, share), share == SHARES[-1]


def best_share(
    first: Network, second: Network, inputs: Array, labels: Array, judged: Array, few_images: bool
) -> float:
    distinct, repeats = np.unique(judged, return_inverse=True)
    inputs = inputs[distinct]

    def merit(share: float) -> float:
        predicted = product(first, second, share)(inputs).argmax(axis=1)
        lead = share if few_images else -(share > 0)
        return quality(tally(labels[judged], predicted[repeats])) + LEAST_GAIN * lead

    return max(SHARES, key=merit)


def product(first: Network, second: Network, share: float) -> Network:
    """One network whose logits are a weighted mean of the two. `second` reads the last inputs only."""
    from scipy.linalg import block_diag

    if not share:
        return first
    first, second = first.scaled(1 - share), second.scaled(share)
    unread = len(first.weights[0]) - len(second.weights[0])
    weights = (
        np.hstack([first.weights[0], np.pad(second.weights[0], ((unread, 0), (0, 0)))]),
        *map(block_diag, first.weights[1:-1], second.weights[1:-1]),
        np.vstack([first.weights[-1], second.weights[-1]]),
    )
    hidden_biases = map(np.concatenate, zip(first.biases[:-1], second.biases[:-1], strict=True))
    return replace(first, weights=weights, biases=(*hidden_biases, first.biases[-1] + second.biases[-1]))
