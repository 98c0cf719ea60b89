"""Time every command on an input of its usual size and on one of ten times that."""

import json
import os
import shutil
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path

import datasets
import logs
import tables
import traces
from harness import ROOT, Bench, Command, make, start, target

import replay


def main(bench: Bench) -> None:
    folder = bench.scratch / "scale"

    def compare(title: str, usual: int, command: Callable[[Path, int], Command]) -> None:
        """`command` makes its input at the path that it is given. The inputs are too large to keep."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        commands = {f"{size:,}": [bench.mlvet, *command(folder / str(size), size)] for size in (usual, 10 * usual)}
        # Writing the inputs back to disk would slow the first runs.
        os.sync()
        few, many = bench.race(title, commands, cores=2).values()
        target("time for ten times the size", many.seconds / few.seconds, most=12)
        shutil.rmtree(folder)

    def ranks(path: Path, count: int) -> Command:
        sample = traces.unpacked(min((ROOT / "samples/good/train").iterdir()))
        for rank in range(count):
            make(path / f"actor/rank{rank}.json", [traces.with_rank(sample, rank, count)])
        return ["validate-profile", path, "--expect-ranks", "all", "--report", f"html={path}.html"]

    def shards(path: Path, count: int) -> Command:
        check = ranks(path.with_suffix(".in"), count)[:4]
        path.mkdir()
        for index in range(16):
            flags = ["--quiet", "--shard", f"{index}/16", "--report", f"json={path}/{{shard}}.json"]
            subprocess.run([bench.mlvet, *check, *flags], check=True)
        return ["merge", path]

    def nodes(path: Path, count: int) -> Command:
        report = json.loads((ROOT / "tests/data/reports/sysinfo.json").read_text())
        for index in range(count):
            report["summary"]["host"]["name"] = f"node{index}"
            make(path / f"{index}.json", [json.dumps(report).encode()])
        return ["merge", path]

    def trace(path: Path, gigabytes: int) -> Command:
        sample = traces.sample(bench)
        return ["validate-profile", make(path, traces.repeated(sample, 19 * gigabytes))]

    def table(path: Path, gigabytes: int) -> Command:
        sample = next(bench.shared.glob("corpus/rl-insight/memory/**/operator_memory.csv")).read_bytes()
        return ["validate-profile", make(path, tables.repeated_rows(sample, gigabytes * 10**9))]

    def dumps(path: Path, count: int) -> Command:
        sample = min(bench.shared.glob("corpus/rl-insight/**/*group_list.pt")).read_bytes()
        return ["validate-profile", tables.dumps(path, sample, count)]

    def archive(path: Path, gigabytes: int) -> Command:
        return ["check-dataset", datasets.make_archive(path, 570 * gigabytes, zipfile.ZIP_STORED)]

    def log(path: Path, gigabytes: int) -> Command:
        part = logs.HANDLED + logs.megabyte("\n")
        return ["diagnose", make(path, [part] * (gigabytes * 10**9 // len(part)))]

    def records(path: Path, count: int) -> Command:
        return ["replay-transform", make(path, replay.texts(count, 30)), "--tokenizer", replay.tokenizer()]

    compare("validate-profile with its page, ranks", 1024, ranks)
    compare("merge of 16 shards, ranks", 1024, shards)
    compare("merge, nodes", 1024, nodes)
    compare("validate-profile, GB of one trace", 1, trace)
    compare("validate-profile, GB of one memory table", 1, table)
    compare("validate-profile, GMM dumps", 10_000, dumps)
    compare("check-dataset, GB", 1, archive)
    compare("diagnose, GB", 1, log)
    compare("replay-transform, records", 100_000, records)


if __name__ == "__main__":
    main(start(__doc__))
