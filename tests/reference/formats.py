"""Runs every acceptance case in every format against its schema, and in shards against the whole run.

usage: python tests/reference/formats.py MLVET SHARED    (with $MLVET_SCHEMAS as .ci/schemas fills it)
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import jsonschema
import xmlschema

MLVET, SUITE = os.path.abspath(sys.argv[1]), Path(sys.argv[2], "acceptance").resolve()
ROOT, SCHEMAS = Path(__file__).resolve().parents[2], Path(os.environ["MLVET_SCHEMAS"])
JUNIT = xmlschema.XMLSchema(SCHEMAS / "junit.xsd")


def validator(path):
    schema = json.loads(path.read_text())
    kind = jsonschema.validators.validator_for(schema)
    kind.check_schema(schema)
    return kind(schema, format_checker=kind.FORMAT_CHECKER)


REPORT, SARIF = validator(ROOT / "docs/report.schema.json"), validator(SCHEMAS / "sarif.json")


def run(out, *args):
    """The JSON report, once it and the other formats have met their schemas."""
    reports = [f"--report={name}={out / name}" for name in ("junit", "sarif", "html")]
    done = subprocess.run([MLVET, *map(str, args), *reports, "--format=json"], cwd=SUITE, capture_output=True)
    assert done.returncode in (0, 1), (args, done.stderr)
    report = json.loads(done.stdout)
    REPORT.validate(report)
    SARIF.validate(json.loads((out / "sarif").read_text()))
    JUNIT.validate(out / "junit")
    assert ("<failure" in (out / "junit").read_text()) == (done.returncode == 1), args
    assert "NaN " not in "".join(part.split('"')[0] for part in (out / "html").read_text().split(' d="')[1:]), args
    return report


def check_shards(out, args, whole):
    for index in range(3):
        shard = [f"--shard={index}/3", f"--report=json={out}/{{shard}}.json"]
        subprocess.run([MLVET, *args, *shard], cwd=SUITE, capture_output=True)
    REPORT.validate(json.loads((out / "0.json").read_text()))
    merged = subprocess.run([MLVET, "merge", out, "--format=json"], capture_output=True).stdout
    assert json.loads(merged) == {**whole, "command": "merge"}, args


def main():
    cases = [json.loads(line)["args"] for line in (SUITE / "cases.jsonl").read_text().splitlines()]
    cases += [["validate-profile", "inputs/trace", "inputs/tables"], ["check-dataset", "inputs/dataset"]]
    stored = ROOT / "tests/data/reports"
    cases += [["merge", stored / name] for name in ("profile-*", "dataset-*", "[sp]*[ou].json", "gone")]
    cases += [["sysinfo"], ["probe-gpu", "cpu", "--backend=driver"], ["repro", "check", "gone"]]
    commands, sharded = set(), 0
    for args in cases:
        with tempfile.TemporaryDirectory() as folder:
            report = run(Path(folder), *args)
            commands.add(report["command"])
            if args[0] in ("validate-profile", "check-dataset"):
                check_shards(Path(folder), args, report)
                sharded += 1
    assert len(commands) == 8 and sharded > 100, (commands, sharded)
    with tempfile.TemporaryDirectory() as folder:
        report = run(Path(folder), "validate-profile", ROOT / "samples/damaged")
    for broken in [{**report, "summary": {}}, {**report, "findings": [{"rule": "x"}]}, {**report, "schema_version": 2}]:
        assert not REPORT.is_valid(broken)
    print(f"{len(cases)} runs meet their schemas, and {sharded} are the same in shards")


main()
