"""Makes real two-rank jobs fail on the CPU, and checks what diagnose says of their logs.

usage: python tests/pytorch/logs.py MLVET [unittest's arguments]
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MLVET = os.path.abspath(sys.argv.pop(1))
JOB = Path(__file__).resolve().with_name("job.py")


def run(fault, *flags, holds_port=False):
    """The findings for the job's output, and those for its --log-dir."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        address = ["--master-addr", "127.0.0.1", "--master-port", str(holder.getsockname()[1])]
        holder.listen() if holds_port else holder.close()
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--log-dir", "logs"]
        with Path(folder, "job.log").open("wb") as log:
            environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
            command = [*launcher, *address, *flags, JOB, fault]
            job = subprocess.run(command, stdout=log, stderr=log, cwd=folder, env=environment, timeout=280)
        diagnoses = [
            subprocess.run([MLVET, "diagnose", path, "--format", "json"], capture_output=True, cwd=folder)
            for path in ["job.log", "logs"]
        ]
        assert diagnoses[0].returncode == (job.returncode != 0), Path(folder, "job.log").read_text()
        return [json.loads(diagnosis.stdout)["findings"] for diagnosis in diagnoses]


def gist(findings):
    return [(it["rule"].split("/")[1], it.get("rank"), it.get("frame", {}).get("function")) for it in findings]


class RealJobs(unittest.TestCase):
    def test_the_cause_is_found_in_the_launchers_output(self):
        for fault, cause in [
            ("raises", ("unknown", 1, "go_wrong")),
            ("chained", ("shape-mismatch", 1, "go_wrong")),
            ("killed", ("killed", 1, None)),
            ("hangs", ("silent-rank", 1, None)),
            ("aborts-at-exit", ("silent-exit", 1, None)),
            ("worker-raises", ("unknown", 1, "__getitem__")),
            ("cut-checkpoint", ("checkpoint-corrupt", 1, "load_cut_checkpoint")),
        ]:
            with self.subTest(fault):
                findings, _ = run(fault)
                self.assertEqual(gist(findings), [cause])
                self.assertIn("diagnose/child-failed", [it["rule"] for it in findings[0]["consequences"]])

    def test_a_worker_that_dies_is_blamed(self):
        cause = run("worker-dies")[0][0]
        self.assertEqual((cause["rule"], cause["rank"]), ("diagnose/worker-killed", 1))

    def test_a_port_in_use_is_named(self):
        self.assertEqual(gist(run("none", holds_port=True)[0]), [("port-in-use", None, None)])

    def test_the_log_folder_gives_rank_and_attempt(self):
        for findings in run("recorded", "--tee", "3"):
            self.assertEqual((gist(findings), findings[0]["count"]), ([("unknown", 1, "go_wrong")], 1))
        self.assertEqual((findings[0]["attempt"], Path(findings[0]["path"]).name), (0, "stderr.log"))

    def test_a_job_that_ends_well_has_no_error(self):
        self.assertEqual(run("none")[0], [])
        self.assertEqual(gist(run("recovers")[0]), [("handled", None, "load_cut_checkpoint")])


if __name__ == "__main__":
    unittest.main()
