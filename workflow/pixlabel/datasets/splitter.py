"""Divide images among train, validation and test by shares.

Images are ranked by a hash of their name, group or pixels, and each split takes a stretch of that ranking.
One more image therefore moves few others.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pixlabel.core.splits import SPLITS, Split

_ENOUGH = 5  # past this many training images of a class, chance decides


@dataclass(frozen=True)
class Member:
    name: str
    classes: frozenset[int]
    group: str  # members of one group stay together
    picture: str  # and so do those that show the same pixels: a digest of them


@dataclass(eq=False)
class _Unit:
    names: list[str]
    classes: frozenset[int]
    split: Split = "train"


def divide(
    members: Sequence[Member], shares: Mapping[Split, float], seed: int, *, by_pixels: bool = False
) -> dict[str, Split]:
    """`shares` are those of validation and test. Training takes the rest, and is never empty."""
    units = _ranked_units(members, seed, by_pixels)
    test, validation = (int(shares[split] * len(members) + 0.5) for split in ("test", "validation"))
    _take(units, "test", max(test, shares["test"] > 0))
    _take(units[::-1], "validation", validation)
    balance = _Balance(units)
    balance.meet("train", lambda holders: 1, at_any_cost=True)
    balance.meet("test", lambda holders: 1)
    share = 1 - sum(shares.values())
    balance.meet("train", lambda holders: min(max(int(share * holders), 1), _ENOUGH))
    return {name: unit.split for unit in units for name in unit.names}


def deal(members: Sequence[Member], count: int, seed: int) -> dict[str, int]:
    """Each member's fold. Those with rare classes go first, each to the fold that has least of its rarest."""
    units = _ranked_units(members, seed, by_pixels=True)
    holders = Counter(label for unit in units for label in unit.classes)
    rarest = {unit: min(unit.classes, key=lambda label: (holders[label], label)) for unit in units}
    sizes, held = [0] * min(count, len(units)), Counter[tuple[int, int]]()
    folds: dict[str, int] = {}
    for unit in sorted(units, key=lambda unit: (-len(unit.names), holders[rarest[unit]])):
        open_folds = [fold for fold, size in enumerate(sizes) if size == min(sizes)]
        fold = min(open_folds, key=lambda fold: held[fold, rarest[unit]])
        sizes[fold] += len(unit.names)
        held.update((fold, label) for label in unit.classes)
        folds |= dict.fromkeys(unit.names, fold)
    return folds


def shared_groups(members: Sequence[Member]) -> dict[str, str]:
    """For those that must stay with others: a name for them all, which depends on their pixels alone."""
    pictures = {member.name: member.picture for member in members}
    units = [unit.names for unit in _ranked_units(members, 0, by_pixels=True) if len(unit.names) > 1]
    return {
        name: first for names in units for first in [min(map(pictures.__getitem__, names))] for name in names
    }


def _ranked_units(members: Sequence[Member], seed: int, by_pixels: bool) -> list[_Unit]:
    parents: dict[Hashable, Hashable] = {}

    def root(node: Hashable) -> Hashable:
        while (parent := parents.setdefault(node, node)) != node:
            parents[node] = parents[parent]
            node = parents[node]
        return node

    for member in members:
        parents[root(("picture", member.picture))] = root(member.group)
    joined: dict[Hashable, list[Member]] = {}
    for member in members:
        joined.setdefault(root(member.group), []).append(member)

    def rank(tied: list[Member]) -> bytes:
        first = min(member.picture if by_pixels else member.group for member in tied)
        return hashlib.sha256(f"{seed} {first}".encode(errors="replace")).digest()

    return [
        _Unit([member.name for member in tied], frozenset().union(*(member.classes for member in tied)))
        for tied in sorted(joined.values(), key=rank)
    ]


def _take(units: list[_Unit], split: Split, wanted: int) -> None:
    """Move units out of training while each brings the count nearer to `wanted`."""
    free = [unit for unit in units if unit.split == "train"]
    chosen, missing = [], wanted
    for unit in free:
        if len(unit.names) < 2 * missing:
            chosen.append(unit)
            missing -= len(unit.names)
    if wanted and not chosen and (split == "test" or len(free) > 3):
        chosen = [min(free, key=lambda unit: len(unit.names))]
    for unit in chosen[: len(free) - 1]:
        unit.split = split


class _Balance:
    """Exchanges units between splits, so that chance does not starve one of a rare class."""

    def __init__(self, units: list[_Unit]) -> None:
        self.units = units
        self.sizes = Counter(unit.split for unit in units)
        self.held: dict[Split, Counter[int]] = {split: Counter() for split in SPLITS}
        self.needs: dict[Split, dict[int, int]] = {split: {} for split in SPLITS}
        self.holders: dict[int, list[_Unit]] = {}
        for unit in units:
            self.held[unit.split].update(unit.classes)
            for label in unit.classes:
                self.holders.setdefault(label, []).append(unit)

    def meet(self, split: Split, need: Callable[[int], int], *, at_any_cost: bool = False) -> None:
        """Give `split` as many units of each class as `need` asks for, given how many there are."""
        self.needs[split] = {label: need(len(holders)) for label, holders in self.holders.items()}
        for label in sorted(self.holders, key=lambda label: (len(self.holders[label]), label)):
            for _ in range(self.needs[split][label] - self.held[split][label] if self.sizes[split] else 0):
                self._supply(label, split, at_any_cost)

    def _supply(self, label: int, split: Split, at_any_cost: bool) -> None:
        for unit in sorted((unit for unit in self.holders[label] if unit.split != split), key=self._losses):
            if self._losses(unit):
                return
            source = unit.split
            self._move(unit, split)
            others = (other for other in self.units if other.split == split and other is not unit)
            if spare := self._spare(others, len(unit.names)):
                self._move(spare, source)
                return
            # Learning a class comes before exact counts, but not before having something to test on.
            if at_any_cost and (source == "validation" or self.sizes[source]):
                return
            self._move(unit, source)

    def _spare(self, units: Iterable[_Unit], size: int) -> _Unit | None:
        """A unit that its split can do without, as near to `size` as can be."""
        by_size = sorted(units, key=lambda unit: abs(len(unit.names) - size))
        return next((unit for unit in by_size if not self._losses(unit)), None)

    def _losses(self, unit: _Unit) -> int:
        """How many of the needs met so far its split would miss without it."""
        held, needs = self.held[unit.split], self.needs[unit.split]
        return sum(held[label] <= needs.get(label, 0) for label in unit.classes)

    def _move(self, unit: _Unit, split: Split) -> None:
        self.held[unit.split].subtract(unit.classes)
        self.sizes[unit.split] -= 1
        unit.split = split
        self.held[split].update(unit.classes)
        self.sizes[split] += 1
