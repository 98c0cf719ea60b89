"""Records job.log: two ranks under torchrun, of which one loads a checkpoint that was cut short."""

import re
import socket
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    folder = HERE.parent.parent / "tests/pytorch"
    command = [*launcher, "job.py", "cut-checkpoint"]
    text = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    text = text.replace(f"{folder}/", "").replace(sys.prefix, "/env").replace(f": {socket.getfqdn()}\n", ": node1\n")
    (HERE / "job.log").write_text(re.sub(r"\[/\S*/third_party/", "[", text))
