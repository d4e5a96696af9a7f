"""Training a U-Net: cross-entropy and soft Dice, by Muon (Jordan et al. 2024) and Adam."""

import logging
import time
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pixlabel.core.grid import VOID, Array
from pixlabel.core.protocols import Checkpoints
from pixlabel.core.threads import Submit, helpers, in_order
from pixlabel.core.torch_setup import ONE_THREAD, hold_to_one_thread, placement
from pixlabel.learn.unet.forward import forward
from pixlabel.learn.unet.torch_layers import TorchLayers, as_batch, channels_last, convolved
from pixlabel.learn.unet.weights import UnetWeights

log = logging.getLogger(__name__)

MUON_RATE, MUON_MOMENTUM, WEIGHT_DECAY, ADAM_RATE = 0.02, 0.9, 0.1, 0.01
WARM_UP, LEVEL_SHARE = 20, 0.3  # steps; and the share of all steps after which the rate falls to zero
EPSILON = 1e-5  # of batch normalisation
CHECKPOINT_SECONDS = 10
HELPERS = 3  # threads that cut patches and move kernels. The way forward and back is serial.


class Batch(NamedTuple):
    images: Array  # (n, *axes, bands)
    labels: Array
    tokens: Array | None  # on the grid of the coarsest level


class Learner:
    """A U-Net in training. All its state lies in one mapping of tensors, named `layer.role`."""

    def __init__(self, start: UnetWeights, name: str) -> None:
        self._name, self._pooling, self._layers = name, start.pooling, list(start.kernels)
        self._device, self._dtype = placement()
        learnt: dict[str, Tensor] = {}
        state: dict[str, Tensor] = {}
        for name, kernel in start.kernels.items():
            learnt |= {
                f"{name}.kernel": channels_last(kernel),
                f"{name}.bias": torch.tensor(start.biases[name]),
            }
            if kernel.shape[-1] > 1:  # batch normalisation follows
                learnt[f"{name}.gain"] = torch.ones(len(kernel))
                state |= {
                    f"{name}.mean": torch.zeros(len(kernel)),
                    f"{name}.variance": torch.ones(len(kernel)),
                }
        for name, values in learnt.items():
            state |= {name: values, f"{name}.momentum": torch.zeros_like(values)}
            if not _is_hidden(name, values):
                state[f"{name}.square"] = torch.zeros_like(values)
        self._state = {name: values.to(self._device) for name, values in state.items()}
        self._learnt = {name: self._state[name].requires_grad_() for name in learnt}

    def descend(self, batch_of: Callable[[int], Batch], steps: int, checkpoints: Checkpoints) -> UnetWeights:
        """`batch_of(step)` depends on the step alone, so a run that resumes a checkpoint ends the same."""
        self._forgetting = max(0.03, 10 / steps)  # of the statistics of batch normalisation
        key = f"{self._name} {steps} {zlib.crc32(batch_of(0).images.tobytes())}"  # a trial has other batches
        with ONE_THREAD, torch.enable_grad(), helpers(HELPERS, hold_to_one_thread) as submit:
            first = self._restore(saved) if (saved := checkpoints.load(key)) else 0
            saved_at = started = time.monotonic()
            batches = in_order((submit(partial(batch_of, step)) for step in range(first, steps)), HELPERS)
            for step, batch in enumerate(batches, start=first):
                rate = min((step + 1) / WARM_UP, 1, (1 - step / steps) / (1 - LEVEL_SHARE))
                loss = self._step(batch, step, rate, submit)
                if time.monotonic() - saved_at > CHECKPOINT_SECONDS or (
                    step == steps - 1 and saved_at > started
                ):
                    checkpoints.save(key, self._arrays() | {"step": np.array(step + 1)})
                    log.info("%s: step %d of %d, loss %.3f", self._name, step + 1, steps, loss)
                    saved_at = time.monotonic()
            return self._folded()

    def _arrays(self) -> dict[str, Array]:
        return {name: values.detach().cpu().numpy() for name, values in self._state.items()}

    def _restore(self, arrays: dict[str, Array]) -> int:
        for name, values in self._state.items():
            values.detach().copy_(torch.from_numpy(arrays[name]))
        log.info("%s goes on from step %d.", self._name, arrays["step"])
        return int(arrays["step"])

    def _step(self, batch: Batch, step: int, rate: float, submit: Submit) -> Tensor:
        moves = []

        def move(name: str, gradient: Callable[[], Tensor]) -> None:
            moves.append(submit(partial(self._move, name, gradient, step, rate)))

        inputs = (
            as_batch(each, self._device, self._dtype)
            for each in (batch.images, batch.tokens)
            if each is not None
        )
        logits = forward(TorchLayers(partial(self._layer, move)), self._pooling, *inputs)
        loss = _loss(logits, torch.from_numpy(batch.labels).to(self._device))
        loss.backward()
        for name, values in self._learnt.items():
            if (gradient := values.grad) is not None:
                values.grad = None
                self._move(name, gradient.detach, step, rate)
        for each in moves:
            each.result()
        return loss.detach()

    def _move(self, name: str, gradient_of: Callable[[], Tensor], step: int, rate: float) -> None:
        with torch.no_grad():
            values, gradient = self._learnt[name], gradient_of().float()
            momentum = self._state[f"{name}.momentum"].lerp_(gradient, 1 - MUON_MOMENTUM)
            if (square := self._state.get(f"{name}.square")) is None:
                direction = orthogonalised(gradient.lerp(momentum, MUON_MOMENTUM), self._dtype)
                values.mul_(1 - rate * MUON_RATE * WEIGHT_DECAY).sub_(direction, alpha=rate * MUON_RATE)
            else:
                square.lerp_(gradient.square(), 0.01)
                corrected = ADAM_RATE * (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - MUON_MOMENTUM ** (step + 1))
                values.addcdiv_(momentum, square.sqrt().add_(1e-8), value=-rate * corrected)

    def _layer(self, move: Callable[..., None], name: str, values: Tensor) -> Tensor:
        kernel, bias = self._state[f"{name}.kernel"], self._state[f"{name}.bias"]
        if f"{name}.gain" not in self._state:
            return convolved(values, kernel.to(self._dtype), bias.to(self._dtype))
        mean, variance, gain = (self._state[f"{name}.{role}"] for role in ("mean", "variance", "gain"))
        sums = _Convolution.apply(values, kernel, partial(move, f"{name}.kernel"))
        return functional.batch_norm(sums, mean, variance, gain, bias, True, self._forgetting, EPSILON)

    def _folded(self) -> UnetWeights:
        """With batch normalisation worked into the convolutions, so that it costs nothing later."""
        arrays, kernels, biases = self._arrays(), {}, {}
        for name in self._layers:
            kernel, bias = arrays[f"{name}.kernel"], arrays[f"{name}.bias"]
            if f"{name}.gain" in arrays:
                scale = arrays[f"{name}.gain"] / np.sqrt(arrays[f"{name}.variance"] + EPSILON)
                kernel, bias = (kernel.T * scale).T, bias - arrays[f"{name}.mean"] * scale
            kernels[name], biases[name] = np.ascontiguousarray(kernel), bias.copy()
        return UnetWeights(kernels, biases, self._pooling)


class _Convolution(torch.autograd.Function):
    """The way back needs only the gradient of the values. That of the kernel is left to `later`."""

    @staticmethod
    def forward(context: Any, values: Tensor, kernel: Tensor, later: Callable[..., None]) -> Tensor:
        values, kernel = values.detach(), kernel.detach().to(values.dtype)
        context.given = values, kernel, later
        return convolved(values, kernel, None)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, None, None]:
        (values, kernel, later), context.given = context.given, None
        ones, padding = [1] * (kernel.ndim - 2), [side // 2 for side in kernel.shape[2:]]

        def of(index: int) -> Tensor:
            wanted = [index == 0, index == 1, False]
            geometry = ones, padding, ones, False, [0] * len(ones), 1
            every = torch.ops.aten.convolution_backward(gradient, values, kernel, None, *geometry, wanted)
            return every[index]

        of_values = of(0) if context.needs_input_grad[0] else None
        later(partial(of, 1))  # only now, since it changes the kernel
        return of_values, None, None


def _is_hidden(name: str, values: Tensor) -> bool:
    """Muon suits the kernels between the first and the last."""
    return values.ndim > 1 and not name.startswith(("down0.", "classes."))


def orthogonalised(gradient: Tensor, dtype: torch.dtype) -> Tensor:
    """With all its singular values near one, by five steps of Newton and Schulz."""
    moved = gradient.movedim(1, -1)
    matrix = moved.reshape(len(moved), -1).to(dtype)
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix.float().view(moved.shape).movedim(-1, 1)


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Over the labelled pixels."""
    log_chances = logits.flatten(2).float().contiguous().log_softmax(dim=1)
    labels = labels.flatten(1)[:, None]
    true = (labels == torch.arange(logits.shape[1], device=labels.device)[:, None]).float()
    chances, counts = log_chances.exp() * (labels != VOID), true.sum(dim=(0, 2))
    dice = (2 * (chances * true).sum(dim=(0, 2)) + 1) / (chances.sum(dim=(0, 2)) + counts + 1)
    return 1 - dice.mean() - (log_chances * true).sum() / counts.sum().clamp(min=1)
