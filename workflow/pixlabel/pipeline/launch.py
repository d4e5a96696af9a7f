"""Starts a job in any interpreter, such as a conda environment's, in which pixlabel is not installed.

Putting the package's parent on the path would do too, but that may be another environment's site-packages.
"""

import runpy
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

if __name__ == "__main__":
    spec = spec_from_file_location("pixlabel", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["pixlabel"] = package = module_from_spec(spec)
    spec.loader.exec_module(package)
    runpy.run_module("pixlabel.pipeline.steps", run_name="__main__")
