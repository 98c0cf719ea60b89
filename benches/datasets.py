"""Time check-dataset on float32 noise beside np.load and isfinite, and beside cat."""

import zipfile
from pathlib import Path

import numpy as np
from harness import Bench, Command, start, target

FIELD = (8, 6, 48, 48)


def make_archive(path: Path, samples: int, method: int) -> Path:
    """What np.savez writes, but one sample at a time, so that it need not fit in memory."""
    if path.exists():
        return path
    random, partial = np.random.default_rng(0), path.with_name("partial")
    with zipfile.ZipFile(partial, "w", method) as archive:
        for name, shape in [("seeds", (2, *FIELD)), ("targets", FIELD), ("climate", FIELD)]:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = {"descr": "<f4", "fortran_order": False, "shape": (samples, *shape)}
                np.lib.format.write_array_header_1_0(member, header)
                # A sample is far longer than deflate's window, so turning one gives as good as new noise.
                noise = random.standard_normal(shape, dtype=np.float32)
                for index in range(samples):
                    member.write(np.roll(noise, index).tobytes())
    return partial.rename(path)


def main(bench: Bench) -> None:
    def check(path: Path) -> Command:
        return [bench.mlvet, "check-dataset", "--strict", path]

    for name, method, least in [("stored", zipfile.ZIP_STORED, 4), ("deflated", zipfile.ZIP_DEFLATED, 2)]:
        path = make_archive(bench.scratch / f"{name}.npz", 570, method)
        commands: dict[str, Command] = {"mlvet": check(path), "numpy": bench.peer("numpy", path), "cat": ["cat", path]}
        figures = bench.race(f"1 GB, {name}", commands, cores=2)
        target("times as fast as numpy", figures["numpy"].seconds / figures["mlvet"].seconds, least=least)
        target("peak MB", figures["mlvet"].resident_mb, most=64)
        if method == zipfile.ZIP_STORED:
            target("times the time of cat", figures["mlvet"].seconds / figures["cat"].seconds, most=3)


if __name__ == "__main__":
    main(start(__doc__))
