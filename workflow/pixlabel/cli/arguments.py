"""The command line's options and their help."""

import argparse
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import Any

from pixlabel.core.errors import InputError
from pixlabel.core.threads import available_cores
from pixlabel.core.version import VERSION


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="pixlabel",
        description="Learn from images and their masks, then give every pixel of new images a class.",
        epilog="Exit codes: 0 done, 1 bad input or a failed step, 2 bad usage, 130 or 143 stopped.",
    )
    top.add_argument("--version", action="version", version=f"pixlabel {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, examples: Sequence[str], more: str = "") -> ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.\n{more}",
            epilog="\n  ".join(["examples:", *(f"pixlabel {name} {example}" for example in examples)]),
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    _train(
        command(
            "train",
            "train a model on images and their masks",
            [
                "photos masks -o model.h5",
                "photos instances.json -o model.h5",
                "raw scribbles -o model.h5 --void 0 --method quick",
                '"scene_B*.tif" fields.shp --field crop -o model.h5 --method quick',
            ],
            "With ten images or more, a tenth is held back for calibration, and its score is printed.",
        )
    )
    _label(command("label", "label images with a model", ["model.h5 new_photos -o labelled --overlays"]))
    _score(command("score", "score labels against the true masks", ["labelled/labels masks"]))
    _paint(
        command(
            "paint",
            "paint a few strokes, see the labels follow, and correct them",
            ["photos -o painted", "stacks -o painted --model model.h5"],
            "It opens a napari window. DIR gets the strokes as masks, and a config for `pixlabel run`.",
        )
    )
    command(
        "run",
        "run the workflow in this folder",
        [
            "--cores 16",
            "--cores 16 --configfile mine.yaml",
            "--cores 16 papers",
            "--profile slurm --sdm conda",
        ],
        "It takes Snakemake's arguments. Without --configfile it reads ./config.yaml, or builds the demo.",
    )
    command(
        "prune",
        "delete the intermediates that the configuration no longer uses",
        ["", "--configfile mine.yaml", "all papers"],
        "Name the config file and the targets whose intermediates should stay, as for `pixlabel run`.",
    )
    demo = command("demo", "write the synthetic demo's images and masks, to try things on", ["scenes"])
    demo.add_argument("folder", metavar="DIR", help="a new folder")
    return top


def _train(command: ArgumentParser) -> None:
    add = command.add_argument
    add("images", nargs="+", metavar="IMAGES", help="a folder, a quoted glob or files")
    add(
        "masks",
        metavar="MASKS",
        help="a folder or quoted glob, a COCO file, a shapefile, or a CSV file of pairs",
    )
    add("-o", "--output", required=True, metavar="MODEL.h5", help="the model file to write")
    add(
        "--method",
        metavar="M",
        help="auto (default), unet, dinov2, combined, quick, textonboost or local_global",
    )
    add("--folds", metavar="N", help="score by cross-validation, then train on everything")
    add("--group", metavar="REGEX", help="images whose names share this match are held back together")
    add("--scale", metavar="S", help="work at this size, e.g. 0.5; labels come back at full size")
    _band_options(command)
    add("--normalise", metavar="HOW", help="fit each band's range `once`, or in each `image` (default: auto)")
    add(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="any key of an experiment, e.g. rounds=500",
    )
    add(
        "--work-dir",
        metavar="DIR",
        help="keep intermediates and the report here, so that a rerun reuses them",
    )
    _mask_options(command)
    _cores(command)
    _device(command)


def _label(command: ArgumentParser) -> None:
    add = command.add_argument
    add("model", metavar="MODEL.h5", help="from `pixlabel train` or the workflow")
    add("paths", nargs="+", metavar="PATH", help="image files, folders or quoted globs")
    add("-o", "--output", required=True, metavar="DIR", help="gets labels/ and areas.csv")
    add("--overlays", action="store_true", help="also write overlays/<name>.png, or .tif for a stack")
    add("--outlines", action="store_true", help="the same, with outlines that do not hide a dim signal")
    add(
        "--objects",
        action="store_true",
        help="also number the objects, in objects/, and measure them, in objects.csv",
    )
    add("--probabilities", action="store_true", help="also write probabilities/<name>.h5, or .tif for a map")
    add(
        "--format",
        choices=("png", "tif", "nifti", "zarr"),
        help="of the labels (default: the one that suits each image)",
    )
    _band_options(command)
    _cores(command)
    _device(command)


def _paint(command: ArgumentParser) -> None:
    add = command.add_argument
    add("images", nargs="+", metavar="IMAGES", help="a folder, a quoted glob or files")
    add("-o", "--output", required=True, metavar="DIR", help="a new folder, or one to go on with")
    add("--model", metavar="MODEL.h5", help="start from this model's classes and labels")
    _band_options(command)
    _cores(command)


def _score(command: ArgumentParser) -> None:
    add = command.add_argument
    add("predicted", metavar="PREDICTED", help="a folder of masks, such as DIR/labels")
    add("truth", metavar="TRUTH", help="a folder of masks, or a COCO file or shapefile")
    add("--table", metavar="FILE.csv", help="also write each image's scores to this new file")
    add("--json", action="store_true", help="print JSON with the keys of metrics.json")
    _mask_options(command)


class _Joined(argparse.Action):
    """Several words as one, the way a config file would give them."""

    def __call__(self, parser: ArgumentParser, namespace: argparse.Namespace, words: Any, *_: object) -> None:  # type: ignore[override]
        setattr(namespace, self.dest, " ".join(words))


def _band_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--channels",
        nargs="+",
        action=_Joined,
        metavar="N",
        help="the bands to use, from 0, such as 0 2 or 3-9 (default: all)",
    )
    add("--axes", metavar="AXES", help="such as ZYX or TCYX, where a file does not say what its axes are")


def _mask_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--field",
        metavar="NAME",
        help="the attribute that holds the class, in a shapefile, GeoPackage or GeoJSON",
    )
    add("--instances", action="store_true", help="the masks number their objects, on a ground of 0")
    add(
        "--void",
        action="append",
        default=[],
        metavar="V",
        help="a mask value, colour, class, range (3-9) or `rest` to ignore; repeatable",
    )
    add(
        "--class",
        action="append",
        default=[],
        dest="classes",
        metavar="NAME=V",
        help="name a mask value, colour, range or `rest`; repeat a name to merge (default: as found)",
    )


def _cores(command: ArgumentParser) -> None:
    def positive(text: str) -> int:
        if not text.isdigit() or int(text) < 1:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
        return int(text)

    command.add_argument(
        "-c", "--cores", type=positive, default=available_cores(), metavar="N", help="default: all"
    )


def _device(command: ArgumentParser) -> None:
    command.add_argument(
        "--device",
        choices=("auto", "cpu", "cuda"),
        default="auto",
        help="where U-Nets and DINOv2 run (default: on a GPU, if there is one)",
    )


def assignments(words: Sequence[str], option: str) -> list[tuple[str, str]]:
    pairs = [word.partition("=") for word in words]
    for key, equals, value in pairs:
        if not (key and equals and value):
            raise InputError(f"{option} {key}{equals}{value}: write it as NAME=VALUE.")
    return [(key, value) for key, _, value in pairs]


def named_classes(words: Sequence[str]) -> dict[str, list[str]] | None:
    classes: dict[str, list[str]] = {}
    for name, value in assignments(words, "--class"):
        classes.setdefault(name, []).append(value)
    return classes or None
