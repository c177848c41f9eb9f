import os
import signal
import subprocess
import sys

import pytest

ENDLESS = """
import os, time
from joblib import delayed, parallel_config
from gxai.validate.pool import pool

def work():
    print(os.getpid(), flush=True)
    time.sleep(600)

with parallel_config(n_jobs=2):
    list(pool()([delayed(work)()]))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_workers_end_with_a_process_that_is_killed():
    """One worker is busy and one idle. SIGKILL allows no cleaning up, so it stands for SIGTERM and SIGHUP too."""
    command = [sys.executable, "-c", ENDLESS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as main:
        assert int(main.stdout.readline()) != main.pid
        main.kill()
        try:
            main.communicate(timeout=120)  # the output ends when all who inherited it have ended
        except subprocess.TimeoutExpired:
            os.killpg(main.pid, signal.SIGKILL)
            pytest.fail("The workers outlived their parent.")
