"""Time sysinfo beside torch.utils.collect_env. Run it with the Python that has PyTorch."""

import os
import sys

from harness import Bench, Command, start, target


def main(bench: Bench) -> None:
    commands: dict[str, Command] = {
        "mlvet": [bench.mlvet, "sysinfo", "--require-torch", "--python", sys.executable],
        "collect_env": [sys.executable, "-m", "torch.utils.collect_env"],
    }
    figures = bench.race("this node", commands, cores=len(os.sched_getaffinity(0)))
    target("times as fast as collect_env", figures["collect_env"].seconds / figures["mlvet"].seconds, least=20)


if __name__ == "__main__":
    main(start(__doc__))
