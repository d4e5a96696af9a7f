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
