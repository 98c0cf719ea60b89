"""The test of exercise.rs, for a PyTorch whose libtorch mlvet cannot load. It runs on Python 3.6 and later."""

import sys

# `-c` puts the current folder first, which a job that runs a script would not have.
if sys.path and sys.path[0] == "":
    del sys.path[0]

import json

import torch

SIDE = 128
CHUNK = 1 << 22


def tell(event: object) -> None:
    print("@mlvet " + json.dumps(event), flush=True)


def pattern(start: int, length: int, salt: int) -> "torch.Tensor":
    index = torch.arange(start + 1, start + length + 1, dtype=torch.int64)
    return (((index + (index >> 31) + (salt << 24)) & 0x7FFFFFFF) * 0x9E3779B1).to(torch.int32)


def fill(buffer: "torch.Tensor", salt: int) -> None:
    for start in range(0, len(buffer), CHUNK):
        part = buffer[start : start + CHUNK]
        part.copy_(pattern(start, len(part), salt))


def compare(buffer: "torch.Tensor", salt: int) -> bool:
    for start in range(0, len(buffer), CHUNK):
        got = buffer[start : start + CHUNK].cpu()
        wrote = pattern(start, len(got), salt)
        if not torch.equal(got, wrote):
            at = int((got != wrote).nonzero()[0])
            held, written = (f"{int(values[at]) & 0xFFFFFFFF:#010x}" for values in (got, wrote))
            tell({"Wrong": f"byte {4 * (start + at)} holds {held}, where {written} was written"})
            return False
    return True


def multiply(device: str) -> bool:
    left, right = (((pattern(0, SIDE * SIDE, salt) >> 20 & 7) - 3).view(SIDE, SIDE) for salt in (1, 2))
    known = (left[:, :, None] * right[None]).sum(1).float()
    got = (left.float().to(device) @ right.float().to(device)).cpu()
    for row, column in (got != known).nonzero().tolist():
        tell({"Wrong": f"element [{row}, {column}] of the product is {got[row, column]}, not {known[row, column]}"})
        return False
    return True


def test(device: str, size: "dict[str, float]") -> bool:
    tell({"Step": "starting"})
    wanted = size.get("Bytes", 0)
    if device != "cpu":
        torch.cuda.init()
        torch.cuda.set_device(device)
        properties = torch.cuda.get_device_properties(device)
        tell({"Name": properties.name})
        wanted = wanted or properties.total_memory * size["Percent"] / 100
    elements = max(1, (int(wanted) + 3) // 4)
    tell({"Size": 4 * elements})
    tell({"Step": "allocating"})
    buffer = torch.empty(elements, dtype=torch.int32, device=device)
    tell({"Step": "filling its memory"})
    fill(buffer, 0)
    tell({"Step": "copying back"})
    if not compare(buffer, 0):
        return False
    tell({"Step": "multiplying"})
    if not multiply(device):
        return False
    tell({"Step": "freeing"})
    del buffer
    torch.cuda.empty_cache()
    return True


def test_peers(device: str, peers: "list[int]") -> bool:
    tell({"Step": "allocating"})
    source = torch.empty(CHUNK, dtype=torch.int32, device=device)
    for peer in peers:
        tell({"Peer": peer})
        target = torch.empty_like(source, device=f"cuda:{peer}")
        fill(target, 0)
        fill(source, peer + 1)
        compare(target.copy_(source), peer + 1)
    return True


def main(device: str, size: "dict[str, float]", peers: "list[int]") -> None:
    tell("Loaded")
    try:
        if test_peers(device, peers) if peers else test(device, size):
            tell("Passed")
    except Exception as error:
        tell({"Failed": str(error) or repr(error)})


main(sys.argv[1], json.loads(sys.argv[2]), json.loads(sys.argv[3]))
