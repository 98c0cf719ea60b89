"""Run the steps of action.yml on the samples, as GitHub's runner would.

usage: check_action.py WHEEL
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


class Job:
    """One job: its steps share a workspace, and what they add to PATH."""

    def __init__(self, folder: Path) -> None:
        self.action = yaml.safe_load((ROOT / "action.yml").read_text())
        self.temp, self.workspace = folder, folder / "workspace"
        self.added_paths = folder / "path"
        self.added_paths.touch()
        shutil.copytree(ROOT / "samples/good", self.workspace / "good run")
        shutil.copytree(ROOT / "samples/damaged", self.workspace / "damaged")

    def run(self, status: int, **given: str) -> str:
        """Use the action with these inputs, require that exit status, and return the output."""
        inputs = {name: about.get("default", "") for name, about in self.action["inputs"].items()}
        assert given.keys() <= inputs.keys(), f"an input of {given} is not declared"
        inputs |= given
        output = ""
        for step in self.action["runs"]["steps"]:
            assert step.keys() <= {"name", "shell", "env", "run"}, f"{step['name']} has a key that is not emulated"
            assert "${{" not in step["run"], f"{step['name']} pastes an expression into its script"
            env = os.environ | {
                "GITHUB_ACTION_PATH": str(ROOT),
                "GITHUB_PATH": str(self.added_paths),
                "GITHUB_STEP_SUMMARY": str(self.temp / "summary.md"),
                "GITHUB_WORKSPACE": str(self.workspace),
                "RUNNER_TEMP": str(self.temp),
                "PATH": os.pathsep.join([*reversed(self.added_paths.read_text().splitlines()), os.environ["PATH"]]),
            }
            for name, value in step["env"].items():
                env[name] = re.sub(r"\$\{\{ inputs\.(\w+) }}", lambda found: inputs[found[1]], value)
            done = subprocess.run([*BASH, step["run"]], cwd=self.workspace, env=env, capture_output=True, text=True)
            output += done.stdout + done.stderr
            if done.returncode != 0:
                break
        assert done.returncode == status, f"{given} exits with {done.returncode}, not {status}:\n{output}"
        return output


def check(job: Job, wheel: Path) -> None:
    output = job.run(0, wheel=str(wheel), args="validate-profile\n'good run' --strict")
    assert "::error" not in output, output

    # From here on, mlvet is on PATH.
    reports = {"sarif": "a report.sarif", "junit": "report.xml", "html": "report.html"}
    output = job.run(1, install="false", args="validate-profile damaged", **reports)
    assert sum(line.startswith("::error ") for line in output.splitlines()) == 2, output
    for name in reports.values():
        assert "trace/truncated" in (job.workspace / name).read_text(), f"{name} lacks the finding"

    job.run(1, install="false", args="validate-profile $(touch ran) `touch ran` ; touch ran")
    assert not (job.workspace / "ran").exists(), "a shell has run the arguments"
    job.run(2, install="false", args="validate-profile 'good run")
    job.run(2, install="false", args=" \n")
    job.run(2, install="no", args="validate-profile damaged")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        check(Job(Path(folder)), Path(sys.argv[1]).resolve())
    print("action.yml passes")


if __name__ == "__main__":
    main()
