import os
import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from pixlabel.core.compiled import kernel

@kernel
def last(values):
    return values[-1]

print(last(np.arange(4).astype(sys.argv[1])), sum(last.stats.cache_hits.values()))
"""
TYPES = ("uint8", "float64", "int32")


def test_jobs_that_compile_at_once_each_find_their_own_code_again(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)

    def together():
        commands = [[sys.executable, tmp_path / "job.py", dtype] for dtype in TYPES]
        jobs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
        return [job.communicate()[0].split() for job in jobs]

    assert together() == [["3", "0"], ["3.0", "0"], ["3", "0"]]
    assert together() == [["3", "1"], ["3.0", "1"], ["3", "1"]]


def test_cached_code_loads_without_numbas_compiler(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT + 'print("numba.np.linalg" in sys.modules)')
    runs = [
        subprocess.check_output([sys.executable, tmp_path / "job.py", "uint8"], text=True) for _ in range(2)
    ]
    assert [run.split()[1:] for run in runs] == [["0", "True"], ["1", "False"]]


def test_each_signature_has_a_file_of_its_own_and_no_index(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for dtype in TYPES[:2]:
        subprocess.run([sys.executable, tmp_path / "job.py", dtype], env=environment, check=True)
    assert [file.suffix for file in tmp_path.glob("cache/*/*")] == [".nbc", ".nbc"]


NESTED = """
import hashlib
import numpy as np
from pixlabel.core.grid import Grid
from pixlabel.learn.fisher import Windows, fisher_vectors

rng = np.random.default_rng(0)
codes = rng.integers(-100, 100, (12, 12, 1, 33), np.int8)
codes[..., 0] %= 4
vectors = fisher_vectors(Windows.of(Grid(codes, 4), rng.uniform(0, 48, (200, 2)), (12, 12), 1), 4)
print(hashlib.sha256(vectors).hexdigest())
"""


def test_fresh_and_cached_code_round_alike(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", NESTED], env=environment) for _ in range(2)
    )
    assert fresh == cached


def test_a_change_to_an_imported_kernel_is_noticed(tmp_path):
    start = "from pixlabel.core.compiled import kernel\n"
    (tmp_path / "job.py").write_text(start + "from inner import inner\nprint(kernel(lambda: inner())())")
    for number in (1, 22):
        (tmp_path / "inner.py").write_text(f"{start}inner = kernel(lambda: {number})")
        assert int(subprocess.check_output([sys.executable, tmp_path / "job.py"])) == number
