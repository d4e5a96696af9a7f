"""The keys of a dataset."""

import os
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from pixlabel.config.settings import Settings
from pixlabel.config.values import Value, parse_value
from pixlabel.core.axes import checked_letters
from pixlabel.core.splits import SPLITS, Split

DEFAULT_SHARES: dict[Split, float] = {"train": 0.6, "validation": 0.1, "test": 0.3}


def _listed(given: object) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _paths(given: object) -> tuple[str, ...]:
    paths = _listed(given)
    if not paths or any(path is None or path == "" or isinstance(path, dict | list) for path in paths):
        raise ValueError("give a folder, a file or a glob, or a list of them")
    return tuple(os.path.expanduser(str(path)) for path in paths)


def _values(given: object) -> tuple[Value, ...]:
    return tuple(map(parse_value, _listed(given)))


def _class_name(given: object) -> str:
    if given is None or isinstance(given, bool | dict | list) or not str(given).strip():
        raise ValueError(f"{given} is no class name. Write {{name: value}}, and quote names such as 'no'")
    return str(given)


Paths = Annotated[tuple[str, ...], BeforeValidator(_paths)]
Selection = float | tuple[str, ...] | None


class Splits(Settings):
    """For each split, a share of the images, or list files, folders or globs that name them."""

    train: Selection = None
    """Left out: every image that the other splits do not take."""
    validation: Selection = None
    """Left out beside lists or globs: a tenth of the training images."""
    test: Selection = None
    """Left out beside lists or globs: no images."""
    folds: int | None = Field(None, ge=2, le=100)
    """In place of those three: cross-validation, after which the model trains on all images."""

    @field_validator(*SPLITS, mode="before")
    @classmethod
    def _share_or_paths(cls, given: Any) -> Selection:
        if given is None:
            return None
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e-?\d+)?", str(given)):
            return _paths(given)
        if not 0 <= float(given) <= 1:
            raise ValueError(f"a share lies between 0 and 1, and {given} does not")
        return float(given)

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        given = self._given_shares()
        if self.folds and (given or self.named()):
            raise ValueError("`folds` holds out every image in turn, so leave train, validation and test out")
        total = sum(given.values())
        if total > 1.011 or (len(given) == len(SPLITS) and total < 0.989):
            raise ValueError(f"the shares add up to {total:g}. Make them add up to 1")
        if self.train == 0 or sum(self.held_out().values()) >= 1:
            raise ValueError("the shares leave no images for training")
        return self

    def _given_shares(self) -> dict[Split, float]:
        return {split: share for split in SPLITS if isinstance(share := getattr(self, split), float)}

    def named(self) -> dict[Split, tuple[str, ...]]:
        """The splits that list files, folders or globs define."""
        return {split: paths for split in SPLITS if isinstance(paths := getattr(self, split), tuple)}

    @property
    def has_test(self) -> bool:
        return "test" in self.named() or self.held_out()["test"] > 0

    def held_out(self) -> dict[Split, float]:
        """The shares for validation and test, out of the images that would otherwise train."""
        given, named = self._given_shares(), self.named()
        rest = max(1 - sum(given.values()), 0)
        if self.folds:
            validation = test = 0.0
        elif named:
            validation, test = DEFAULT_SHARES["validation"], 0.0
        elif "train" not in given:
            validation, test = DEFAULT_SHARES["validation"], DEFAULT_SHARES["test"]
        elif given.keys() == {"train"}:
            validation, test = rest / 4, rest * 3 / 4
        else:
            validation = test = round(rest, 9)
        shares: dict[Split, float] = {"validation": validation, "test": test}
        return {split: 0.0 if split in named else given.get(split, share) for split, share in shares.items()}


class Dataset(Settings):
    """Images, their masks, and how to read and split them."""

    images: Paths
    """A folder or a glob, or a list of them."""
    masks: Paths
    """A folder, a glob, a COCO file, a file of shapes or a CSV file of pairs, or a list of them."""
    classes: dict[str, tuple[Value, ...]] | tuple[str, ...] | None = None
    """Each class's values in the masks, or a list of names in index order. Left out: found from the masks."""
    void: Annotated[tuple[Value, ...], BeforeValidator(_values)] = ()
    """Values, colours or class names that are neither learnt nor scored."""
    instances: bool = False
    """The masks number their objects, which the model learns to part. Its classes: background and object."""
    split: Splits = Splits(train=0.6, validation=0.1, test=0.3)
    """For `train`, `validation` and `test`: a share, a list file or a glob. Or `{folds: 5}`."""
    group: str | None = None
    """A regular expression. Images whose names share its match stay in one split."""
    scale: float = Field(default=1.0, gt=0, le=8)
    """Work at this multiple of the images' size. Labels come back at full size."""
    channels: tuple[Annotated[int, Field(ge=0)], ...] | None = None
    """The bands or pages to use, counted from 0. `2-5` stands for 2, 3, 4 and 5. Left out: all bands."""
    axes: str | None = None
    """Such as `ZYX` or `TCYX`, where a file does not say what its axes are, or says wrongly."""
    field: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The attribute that holds the class in a file of shapes. Left out: the only one that can."""
    normalise: Literal["auto", "once", "image"] = "auto"
    """Fit each band's range `once` on the training images, or on each `image`. By default the data decide."""
    seed: int = Field(default=0, ge=0)
    """Chooses among the splits that the shares allow."""

    @field_validator("classes", mode="before")
    @classmethod
    def _names_and_values(cls, given: Any) -> Any:
        if given is None:
            return None
        if isinstance(given, str):
            given = [name.strip() for name in given.split(",")]
        names = [_class_name(name) for name in (given if isinstance(given, dict) else _listed(given))]
        if not 1 <= len(names) <= 255:
            raise ValueError(f"name between 1 and 255 classes, not {len(names)}")
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the class {repeated[0]} is named twice")
        if not isinstance(given, dict):
            return tuple(names)
        return {name: _class_values(name, values) for name, values in zip(names, given.values(), strict=True)}

    @model_validator(mode="after")
    def _objects_or_classes(self) -> Self:
        if self.instances and self.classes:
            raise ValueError("with `instances`, the masks' values are objects, so leave `classes` out")
        return self

    @field_validator("group")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"{pattern} is not a regular expression: {error}") from None
        return pattern

    @field_validator("channels", mode="before")
    @classmethod
    def _numbers_and_runs(cls, given: Any) -> Any:
        if given is None:
            return None
        words = given.strip("[]() ").replace(",", " ").split() if isinstance(given, str) else _listed(given)
        bands: list[Any] = []
        for word in words:
            run = re.fullmatch(r"(\d{1,4})-(\d{1,4})", str(word))
            bands += range(int(run[1]), int(run[2]) + 1) if run and int(run[1]) <= int(run[2]) else [word]
        if not bands:
            raise ValueError("name at least one band")
        return bands

    @field_validator("axes")
    @classmethod
    def _has_rows_and_columns(cls, axes: str | None) -> str | None:
        return axes and checked_letters(axes)


def _class_values(name: str, given: object) -> tuple[Value, ...]:
    try:
        values = _values(given)
    except ValueError as error:
        raise ValueError(f"class {name}: {error}") from None
    if not values:
        raise ValueError(f"class {name} has no values")
    return values
