"""Shards a check under real mpirun and torchrun, and merges the reports.

usage: python tests/pytorch/launchers.py MLVET    (with a Python that has PyTorch, and mpirun on PATH)
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

MLVET, ROOT = os.path.abspath(sys.argv[1]), Path(__file__).resolve().parents[2]


def mpirun():
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    return [
        "mpirun",
        *as_root,
        "--oversubscribe",
        "--mca",
        "oob_tcp_if_include",
        "lo",
        "--host",
        "localhost:3",
        "-n",
        "3",
    ]


def torchrun():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = ["--master-addr", "127.0.0.1", "--master-port", str(probe.getsockname()[1])]
    return [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "3", *address, "--no-python"]


def report(*args):
    return json.loads(subprocess.run([MLVET, *args, "--format=json"], cwd=ROOT, capture_output=True).stdout)


for launcher in (mpirun, torchrun):
    for args in (["validate-profile", "samples/good", "samples/damaged"], ["check-dataset", "samples/seeds"]):
        with tempfile.TemporaryDirectory() as out:
            shard = ["--shard", "auto", "--exit-zero", "--quiet", "--report", f"json={out}/{{host}}-{{shard}}.json"]
            job = subprocess.run([*launcher(), MLVET, *args, *shard], cwd=ROOT, capture_output=True, timeout=200)
            assert job.returncode == 0, job.stderr.decode()
            assert sorted(os.listdir(out)) == [f"{socket.gethostname()}-{index}.json" for index in range(3)]
            whole = report(*args)
            assert not whole["ok"] and report("merge", out) == {**whole, "command": "merge"}
