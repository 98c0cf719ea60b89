"""On seeded archives in every form that NumPy writes, mlvet must agree with NumPy.

usage: dataset_differential.py MLVET SHARED
"""

import json
import re
import subprocess
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np

MLVET = sys.argv[1]
DTYPES = ["f2", "f4", "f8", "g", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?", "c8", "c16"]
METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
EXTRAS = {
    "dates": np.arange(3).astype("M8[s]"),
    "label": np.array("é"),
    "config": np.array({"a": 1}, dtype=object),
    "table": np.zeros(2, dtype=[("é", "f4", (2,)), ("b", [("c", "i2")])]),
}


def check(path, *flags):
    done = subprocess.run([MLVET, "check-dataset", path, "--format", "json", *flags], capture_output=True)
    assert done.returncode in (0, 1) and not done.stderr, done
    return json.loads(done.stdout)


def noise(random, shape):
    dtype = np.dtype(random.choice(DTYPES)).newbyteorder(random.choice(["<", ">"]))
    values = random.standard_normal(shape) * 20 + (60 if dtype.kind == "u" else 0)
    array = (values > 0 if dtype.kind == "b" else values.clip(0 if dtype.kind == "u" else -99, 99)).astype(dtype)
    if dtype.kind in "iu":
        array = (array * (np.iinfo(dtype).max // 100)).astype(dtype)
    if dtype.kind in "fc" and random.random() < 0.3:
        for _ in range(3):
            array[tuple(random.integers(shape))] = random.choice([np.nan, np.inf, -np.inf, 1e39])
    return np.asarray(array, order=random.choice(["C", "F"]))


def save(random, path, arrays):
    if random.random() < 0.5:
        return (np.savez, np.savez_compressed)[random.integers(2)](path, **arrays)
    with zipfile.ZipFile(path, "w", int(random.choice(METHODS))) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, array, version=(int(random.integers(1, 4)), 0))


def compare_figures(found, values):
    values = values.real.astype(np.float64)[np.isfinite(values.astype(np.float32))]
    if not values.size:
        return
    scale = values.std() or abs(values.max())
    for key in ("min", "max", "mean", "std"):
        assert abs(found[key] - getattr(values, key)()) <= 1e-6 * scale, (key, found)


def compare_values(random, path):
    samples, field = random.integers(1, 6), tuple(random.integers(1, 6, 4))
    shapes = {
        "seeds": (samples, random.integers(1, 4), *field),
        "targets": (samples, *field),
        "climate": (samples, *field),
    }
    save(random, path, {name: noise(random, shape) for name, shape in shapes.items()} | EXTRAS)
    report, loaded = check(path), np.load(path)
    expected = set()
    for name, found in zip(shapes, report["summary"]["archives"][0]["arrays"], strict=False):
        array = loaded[name]
        assert (found["dtype"], found["shape"]) == (array.dtype.name, list(array.shape))
        compare_figures(found, array)
        for channel, figures in enumerate(found["channels"]):
            compare_figures(figures, array.take(channel, axis=-4))
        bad = np.argwhere(~np.isfinite(np.asarray(array, dtype=np.float32)))
        if len(bad):
            expected.add((f"{name}[{','.join(map(str, bad[0]))}]", len(bad)))
    errors = {(it.get("pointer"), it["count"]) for it in report["findings"] if it["severity"] == "error"}
    assert errors == expected, report["findings"]
    assert any(it["rule"] == "dataset/complex" for it in report["findings"]) == any(
        loaded[it].dtype.kind == "c" for it in shapes
    )
    return bool(expected)


def compare_mend(random, path):
    """The call that mlvet suggests must give back the very array that was permuted."""
    good = {"seeds": (7, 2, 3, 6, 4, 5), "targets": (7, 3, 6, 4, 5), "climate": (7, 3, 6, 4, 5)}
    good = {name: random.standard_normal(shape, dtype="f4") for name, shape in good.items()}
    name = str(random.choice(list(good)))
    bad = good[name].transpose(random.permutation(good[name].ndim))
    if bad.shape != good[name].shape:
        np.savez(path, **good | {name: bad})
        (finding,) = check(path, "--seed-count", "2")["findings"]
        call = re.search(r"`(np\..*?)`", finding["fix"])[1]
        assert np.array_equal(eval(call, {"np": np, name: bad}), good[name]), finding


warnings.simplefilter("ignore")  # the casts overflow and drop imaginary parts on purpose
with tempfile.TemporaryDirectory() as scratch:
    rejected = sum(compare_values(np.random.default_rng(seed), Path(scratch, "d.npz")) for seed in range(600))
    assert 60 < rejected < 300, rejected
    for seed in range(200):
        compare_mend(np.random.default_rng(seed), Path(scratch, "d.npz"))
print(f"600 archives agree with NumPy, {rejected} of them not finite")
