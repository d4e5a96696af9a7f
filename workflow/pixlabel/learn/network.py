"""A small multilayer perceptron for classification, trained with AdamW."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from pixlabel.core.grid import Array

BATCH = 256
MASKS = 16 * BATCH  # dropout masks are drawn once and reused, since drawing them costs as much as a layer
ZERO = np.float32(0)


@dataclass(frozen=True)
class Network:
    """ReLU layers, and a linear shortcut from the leading inputs to the logits. It takes raw inputs."""

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]  # the last is -inf for a class that training never saw
    shortcut: Array  # (leading inputs, classes)

    @classmethod
    def fit(
        cls,
        inputs: Array,
        labels: Array,
        class_weights: Array,
        *,
        hidden: Sequence[int],
        steps: int,
        seed: int,
        shortcuts: int = 0,
        dropout: float | Array = 0.0,
        least_deviation: float | Array = 0.0,
        learning_rate: float = 0.01,
        weight_decay: float = 0.05,
    ) -> Self:
        """Minimise the weighted cross-entropy over `steps` batches.

        `inputs` is (n, length), of any float type. `labels` is (n,), or (n, draws) where a sample mixes
        classes. `dropout` and `least_deviation` apply to the inputs: one value, or one for each.
        """
        rng = np.random.default_rng(seed)
        labels = labels.reshape(len(inputs), -1)
        counts = np.bincount(labels.ravel(), minlength=len(class_weights))
        class_weights = (class_weights * len(labels) / (counts @ class_weights) / BATCH).astype(np.float32)
        mean, scale = standardisation(inputs, least_deviation)
        masks = ((rng.random((MASKS, len(mean))) >= dropout) / (1 - dropout) * scale).astype(np.float32)
        network = cls.initial([len(mean), *hidden, len(counts)], shortcuts, counts > 0, rng)
        optimiser = AdamW(network.parameters(), weight_decay)
        for step, chosen in zip(range(steps), batches(len(inputs), rng), strict=False):
            batch = inputs[chosen].astype(np.float32, copy=False)
            batch -= mean
            batch *= masks[rng.integers(MASKS - BATCH) :][:BATCH]
            gradients = network.gradients(batch, labels[chosen], class_weights)
            optimiser.step(gradients, learning_rate * warm_up_and_decay(step / steps))
        return network.for_raw_inputs(mean, scale)

    @classmethod
    def initial(cls, widths: list[int], shortcuts: int, seen: Array, rng: np.random.Generator) -> Self:
        weights = [rng.standard_normal(shape, np.float32) * shape[0] ** -0.5 for shape in pairwise(widths)]
        biases = [np.zeros(width, np.float32) for width in widths[1:]]
        biases[-1][~seen] = -np.inf
        return cls(tuple(weights), tuple(biases), np.zeros((shortcuts, len(seen)), np.float32))

    def __call__(self, inputs: Array) -> Array:
        """(n, classes) logits of (n, length) float32 inputs."""
        return self.activations(inputs)[-1]

    def activations(self, inputs: Array) -> list[Array]:
        """The output of every layer. The last is the logits."""
        layers = [inputs @ self.weights[0] + self.biases[0]]
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            layers.append(np.maximum(layers[-1], ZERO, out=layers[-1]) @ weights + bias)
        layers[-1] += inputs[:, : len(self.shortcut)] @ self.shortcut
        return layers

    def parameters(self) -> list[Array]:
        return [*self.weights, *self.biases, self.shortcut]

    def gradients(self, inputs: Array, labels: Array, class_weights: Array) -> list[Array]:
        """Of the summed, weighted cross-entropy, in the order of `parameters`."""
        *hidden, logits = self.activations(inputs)
        label_weights = class_weights[labels]
        error = softmax(logits) * label_weights.sum(axis=1, keepdims=True)
        np.subtract.at(error, (np.arange(len(labels))[:, None], labels), label_weights)
        errors = [error]
        for weights, layer in zip(self.weights[:0:-1], hidden[::-1], strict=True):
            errors.insert(0, (errors[0] @ weights.T) * (layer > 0))
        return [
            *(layer.T @ error for layer, error in zip([inputs, *hidden], errors, strict=True)),
            *(error.sum(axis=0) for error in errors),
            inputs[:, : len(self.shortcut)].T @ errors[-1],
        ]

    def for_raw_inputs(self, mean: Array, scale: Array) -> Self:
        """Fold the standardisation into the weights, so that it costs nothing later."""
        leading = len(self.shortcut)
        first, shortcut = self.weights[0] * scale[:, None], self.shortcut * scale[:leading, None]
        biases = list(self.biases)
        biases[0] = biases[0] - mean @ first
        biases[-1] = biases[-1] - mean[:leading] @ shortcut
        return replace(self, weights=(first, *self.weights[1:]), biases=tuple(biases), shortcut=shortcut)

    def scaled(self, factor: float) -> Self:
        """With all logits multiplied by a positive factor."""
        return replace(
            self,
            weights=(*self.weights[:-1], self.weights[-1] * factor),
            biases=(*self.biases[:-1], self.biases[-1] * factor),
            shortcut=self.shortcut * factor,
        )


class AdamW:
    """Adam with decoupled weight decay (Loshchilov and Hutter). It updates the parameters in place."""

    def __init__(self, parameters: list[Array], weight_decay: float) -> None:
        self.state = [(values, np.zeros_like(values), np.zeros_like(values)) for values in parameters]
        self.weight_decay = weight_decay
        self.steps = 0

    def step(self, gradients: list[Array], rate: float) -> None:
        self.steps += 1
        corrected = rate * (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for (values, mean, square), gradient in zip(self.state, gradients, strict=True):
            gradient += 1e-12  # or a dead unit's moments decay into denormal numbers, which are very slow
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            if values.ndim > 1:
                values *= 1 - rate * self.weight_decay
            values -= corrected * mean / (np.sqrt(square) + 1e-8)


def softmax(logits: Array) -> Array:
    # The floor keeps denormal numbers out of the products that follow.
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -30))
    return odds / odds.sum(axis=-1, keepdims=True)


def standardisation(inputs: Array, least_deviation: float | Array = 0.0) -> tuple[Array, Array]:
    """Each input's mean and 1 / deviation. An input that never varies gets 0, and so is ignored."""
    sample = inputs[:: 1 + max(len(inputs) // 20_000, inputs.size // 16_000_000)].astype(np.float64)
    deviation = sample.std(axis=0)
    scale = np.divide(
        1, np.maximum(deviation, least_deviation), out=np.zeros_like(deviation), where=deviation > 1e-3
    )
    return sample.mean(axis=0).astype(np.float32), scale.astype(np.float32)


def batches(count: int, rng: np.random.Generator) -> Iterator[Array]:
    """Indices, in shuffled epochs without end. A set smaller than a batch is repeated."""
    while True:
        yield from np.resize(rng.permutation(count), (-(-count // BATCH), BATCH))


def warm_up_and_decay(progress: float) -> float:
    return min(0.05 + progress * 20, 1 - progress)
