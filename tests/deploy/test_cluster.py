import os
import shutil
import subprocess
import sys

import pytest

from tests.support.processes import ROOT

# Ray looks at the network when it starts, so it is given nothing but loopback. Its processes end with these.
ALONE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
RAY = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S": "60"}


@pytest.mark.long
def test_two_replicas_serve_and_survive_the_loss_of_one(bracket):
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*ALONE, "true"]).returncode:
        pytest.skip("this needs unshare, ip, and the right to make namespaces")
    result = subprocess.run(
        [*ALONE, "sh", "-c", 'ip link set lo up && "$0" -m tests.deploy.two_replicas', sys.executable],
        cwd=ROOT,
        env=os.environ | RAY | {"FRONDA_MODEL": str(bracket)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "the lost replica was replaced" in result.stdout, result.stderr[-4000:]
