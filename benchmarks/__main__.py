"""`make bench`, or `make bench BENCH="commands --datasets msrc21"`. Run it on an idle machine."""

import argparse
import sys
from importlib import import_module

from benchmarks.harness import HOME

from pixlabel.core.process import tune_process

SECTIONS = (
    "commands",
    "interfaces",
    "cores",
    "sizes",
    "bands",
    "floors",
    "kernels",
    "scientific",
    "sparse",
    "painting",
    "volumes",
    "huge",
    "scale",
    "planning",
    "papers",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", default=SECTIONS[:6], help=f"of {', '.join(SECTIONS)}")
parser.add_argument("--datasets", nargs="+", default=["msrc21", "drive"])
parser.add_argument("--methods", nargs="+", default=list(HOME))
parser.add_argument("--convpaint", default=sys.executable, help="a Python that has napari-convpaint")
parser.add_argument("--sets", nargs="+", default=["drive", "isbi", "cracks", "alloy", "camvid"])
parser.add_argument("--nnunet", default=sys.executable, help="a Python that has nnunetv2")
parser.add_argument("--cores", type=int, help="the most, in `cores` and `scientific` (default: all)")
parser.add_argument("--device", default="cpu", help="where `commands` runs networks")
parser.add_argument("--volumes", nargs="+", default=["hippocampus", "isbi", "objects"])
parser.add_argument("--huge", nargs="+", default=["planes", "volumes"])
options = parser.parse_args()
tune_process()
for section in options.sections:
    import_module(f"benchmarks.{section}").main(options)
