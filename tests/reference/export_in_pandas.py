"""Each export of the real samples must load in pandas, pass rl-insight's table rules and hold the right values.

usage: export_in_pandas.py MLVET SHARED
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from profile_differential import CORPUS, MLVET, TABLES, load, objection, table_rules


def export(sample, kind):
    with tempfile.TemporaryDirectory() as scratch:
        frames = []
        for path in (Path(scratch, f"t.{suffix}") for suffix in ("csv", "json", "jsonl")):
            subprocess.run([MLVET, "validate-profile", CORPUS / sample, "--quiet", "--export", path], check=True)
            frames.append(load(path))
            assert objection(table_rules(kind), frames[-1]) is None
            pd.testing.assert_frame_equal(frames[0], frames[-1], check_dtype=False, rtol=1e-15, atol=1e-9)
    assert set(TABLES[kind]) <= set(frames[0].columns)
    return frames[0]


def assert_close(found, expected):
    assert len(found) == len(expected) and all(abs(a - b) < 1e-3 for a, b in zip(found, expected, strict=True))


starts, ends = [], []
for path in sorted(CORPUS.glob("torch/*/*.json.gz")):
    trace = json.loads(gzip.decompress(path.read_bytes()))
    timed = [event for event in trace["traceEvents"] if "dur" in event]
    starts.append(min(event["ts"] for event in timed) / 1e3 + trace["baseTimeNanoseconds"] / 1e6)
    ends.append(max(event["ts"] + event["dur"] for event in timed) / 1e3 + trace["baseTimeNanoseconds"] / 1e6)
events = export("torch", "event-table")
assert_close(events["start_time_ms"], starts)
assert_close(events["end_time_ms"], ends)

assert list(export("mstx", "event-table")["role"]) == sorted(path.name for path in (CORPUS / "mstx").iterdir())
assert list(export("nvtx", "event-table")["rank_id"]) == [0, 0, 0, 1, 1, 1]
assert sorted(export("gmm", "gmm-table")["load"]) == [18, 33, 45, 48, 52, 72, 89, 96, 120]

original = pd.read_csv(next(CORPUS.glob("memory/*/*/operator_memory.csv")))
allocations = export("memory", "memory-table")
assert list(allocations["name"]) == list(original["Name"])
assert_close(allocations["size_kb"], original["Size(KB)"])
assert_close(allocations["start_time_ms"], original["Allocation Time(us)"] / 1e3)
assert_close(allocations["duration_ms"], original["Duration(us)"].fillna(0) / 1e3)
print("the exports load in pandas", file=sys.stderr)
