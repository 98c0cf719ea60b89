"""Time inputs that are made to exhaust a reader, with 512 MB of address space, beside unpacking them."""

import gzip
import struct
import zipfile
from pathlib import Path

from harness import Bench, Command, make, start

EVENT = b'{"ph":"X","name":"a","pid":1,"tid":1,"ts":5,"dur":1}'


def packed(path: Path, first: bytes, unit: bytes, count: int, last: bytes) -> Path:
    """gzip members that unpack to `first`, `count` times `unit`, and `last`."""
    members = [gzip.compress(first), gzip.compress(unit) * count, gzip.compress(last)]
    return make(path.with_suffix(".part"), members).rename(path)


def terabyte(path: Path) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (262144, 1, 1, 1, 1024, 1024)}\n"
        archive.writestr("seeds.npy", b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header)
        archive.getinfo("seeds.npy").file_size += 1 << 40
    return path


def main(bench: Bench) -> None:
    def capped(status: int, *args: str | Path) -> Command:
        return ["sh", "-c", f'ulimit -v 500000; "$@"; test $? = {status}', "sh", bench.mlvet, *args]

    def race(title: str, path: Path, trace_status: int) -> None:
        commands: dict[str, Command] = {
            "validate-profile": capped(trace_status, "validate-profile", path),
            "replay-transform": capped(1, "replay-transform", path, "--transform", "identity"),
            "diagnose": capped(0, "diagnose", path),
            "merge": capped(1, "merge", path),
            "inflate": bench.peer("inflate", path),
        }
        bench.race(title, commands, cores=2)

    path, events = bench.scratch / "limit.json.gz", b'{"traceEvents":['
    race("10 GB of spaces", packed(path, events, b" " * 10**7, 1000, EVENT + b"]}"), 0)
    race("10 GB of one string", packed(path, events + b'{"name":"', b"a" * 10**7, 1000, b'"}]}'), 1)
    race("ten million bad events", packed(path, events, (EVENT.replace(b"tid", b"x") + b",") * 10**5, 100, b"1]}"), 1)
    race("a million brackets", packed(path, events, b"[" * 10**6, 1, b"\n"), 1)
    claim = capped(1, "check-dataset", terabyte(bench.scratch / "terabyte.npz"))
    bench.race("a zip that claims a terabyte", {"check-dataset": claim}, cores=2)


if __name__ == "__main__":
    main(start(__doc__))
