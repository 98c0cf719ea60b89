"""Write `seeds/`: a sound archive of noise, and one with a NaN and two samples of the first.

usage: python samples/make_seeds.py        (needs numpy)
"""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent / "seeds"
FIELD = (3, 6, 4, 4)


def main() -> None:
    random = np.random.default_rng(0)
    seeds = random.standard_normal((14, 2, *FIELD), dtype=np.float32)
    targets = random.standard_normal((14, *FIELD), dtype=np.float32)
    climate = np.broadcast_to(targets.mean(axis=0), targets.shape)
    seeds[12, 1, 0, 5, 2, 3] = np.nan
    FOLDER.mkdir(exist_ok=True)
    for name, part in [("train", slice(0, 10)), ("val", slice(8, 14))]:
        np.savez_compressed(FOLDER / f"{name}.npz", seeds=seeds[part], targets=targets[part], climate=climate[part])


if __name__ == "__main__":
    main()
