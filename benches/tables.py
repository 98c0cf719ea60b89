"""Time validate-profile on a large operator_memory.csv beside pandas."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Command, make, start, target


def repeated_rows(sample: bytes, size: int) -> Iterator[bytes]:
    header, rows = sample.split(b"\n", 1)
    rows = rows.rstrip() + b"\n"
    yield header + b"\n"
    for _ in range(size // len(rows) + 1):
        yield rows


def dumps(root: Path, sample: bytes, count: int) -> Path:
    """`count` dumps: 8 ranks of 125 operators in each step."""
    for index in range(count):
        folder = root / f"step_{index // 1000}/actor/rank{index // 125 % 8}/dump_tensor_data"
        make(folder / f"NPU.npu_grouped_matmul.{index % 125}.forward.kwargs.group_list.pt", [sample])
    return root


def main(bench: Bench) -> None:
    def check(path: Path, *flags: str | Path) -> Command:
        return [bench.mlvet, "validate-profile", "--strict", path, *flags]

    corpus = bench.shared / "corpus/rl-insight"
    sample = next(corpus.glob("memory/*_ascend_pt"))
    capture = bench.scratch / "memory/actor" / sample.name
    name = "ASCEND_PROFILER_OUTPUT/operator_memory.csv"
    table = make(capture / name, repeated_rows((sample / name).read_bytes(), 10**9))
    for path in sample.rglob("*.json"):
        shutil.copyfile(path, capture / path.relative_to(sample))
    commands: dict[str, Command] = {
        "mlvet": check(capture),
        "mlvet --export": check(capture, "--export", bench.scratch / "allocations.csv"),
        "pandas.read_csv": [sys.executable, "-c", "import pandas, sys; pandas.read_csv(sys.argv[1])", table],
    }
    csv = bench.race("operator_memory.csv of 1 GB", commands, cores=2)
    target("times as fast as pandas", csv["pandas.read_csv"].seconds / csv["mlvet"].seconds, least=3)
    target("peak MB", max(csv["mlvet"].resident_mb, csv["mlvet --export"].resident_mb), most=64)


if __name__ == "__main__":
    main(start(__doc__))
