"""Tells mlvet where this Python's PyTorch is and, with `deep`, what it says once imported.

It runs on whatever Python the job has, back to 3.6.
"""

import sys

# `-c` puts the current folder first, which a job that runs a script would not have.
if sys.path and sys.path[0] == "":
    del sys.path[0]

import importlib.util
import json


def tell(kind: str, facts: object) -> None:
    print("@mlvet " + json.dumps({kind: facts}), flush=True)


def locate() -> bool:
    spec = importlib.util.find_spec("torch")
    # What an uninstall leaves behind is a folder with no origin.
    origin = spec.origin if spec and spec.has_location else None
    tell("Located", {"program": sys.executable, "version": sys.version.split()[0], "origin": origin, "sites": sys.path})
    return origin is not None


def describe() -> None:
    import torch

    available = torch.cuda.is_available()
    facts = {
        "version": str(torch.__version__),
        "cuda": torch.version.cuda,
        "hip": getattr(torch.version, "hip", None),
        "available": available,
        "devices": torch.cuda.device_count() if available else 0,
        "threads": torch.get_num_threads(),
        "architectures": torch.cuda.get_arch_list() if available else None,
    }
    tell("Imported", facts)
    try:
        nccl = torch.cuda.nccl.version()
        tell("Nccl", ".".join(map(str, nccl)) if isinstance(nccl, tuple) else str(nccl))
    except (AttributeError, RuntimeError):
        pass  # It was built without NCCL.
    # This raises if the loader has picked a cuDNN that does not fit the build.
    tell("Cudnn", torch.backends.cudnn.version())


if locate() and sys.argv[1:] == ["deep"]:
    describe()
