"""Check that Linux wheels of mlvet will run on any system with glibc 2.17.

usage: check_wheel.py WHEEL...
"""

import io
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection

NEWEST_GLIBC = (2, 17)
# For each architecture in a tag: its name in an ELF header, and its dynamic loader.
MACHINES = {
    "x86_64": ("EM_X86_64", "ld-linux-x86-64.so.2"),
    "aarch64": ("EM_AARCH64", "ld-linux-aarch64.so.1"),
}
LIBRARIES = {"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1", "libutil.so.1", "libgcc_s.so.1"}


def needs(elf: ELFFile) -> tuple[set[str], set[str]]:
    """The libraries that a binary links, and the symbol versions that it asks of them."""
    libraries: set[str] = set()
    versions: set[str] = set()
    for section in elf.iter_sections():
        if isinstance(section, DynamicSection):
            libraries.update(vars(tag)["needed"] for tag in section.iter_tags("DT_NEEDED"))
        elif isinstance(section, GNUVerNeedSection):
            versions.update(version.name for _, wanted in section.iter_versions() for version in wanted)
    return libraries, versions


def glibc_number(version: str) -> tuple[int, ...]:
    """`GLIBC_2.3.4` as numbers. A name such as `GLIBC_ABI_DT_RELR` counts as newer than any."""
    number = re.fullmatch(r"GLIBC_([\d.]+)", version)
    return tuple(map(int, number[1].split("."))) if number else (sys.maxsize,)


def problems(wheel: Path) -> Iterator[str]:
    architecture = next((name for name in MACHINES if wheel.stem.endswith(name)), None)
    if architecture is None:
        yield f"it is for neither {' nor '.join(MACHINES)}"
        return
    machine, loader = MACHINES[architecture]
    version = wheel.name.split("-")[1]
    with zipfile.ZipFile(wheel) as archive:
        metadata = archive.read(f"mlvet-{version}.dist-info/WHEEL").decode()
        elf = ELFFile(io.BytesIO(archive.read(f"mlvet-{version}.data/scripts/mlvet")))

    # The second spelling is the only one that pip before 20.3 knows.
    wanted = {f"py3-none-{policy}_{architecture}" for policy in ("manylinux_2_17", "manylinux2014")}
    _, _, python, abi, platforms = wheel.stem.split("-")
    in_name = {f"{python}-{abi}-{platform}" for platform in platforms.split(".")}
    for place, tags in ("name", in_name), ("WHEEL file", set(re.findall(r"^Tag: (\S+)", metadata, re.MULTILINE))):
        if tags != wanted:
            yield f"its {place} has the tags {sorted(tags)}, not {sorted(wanted)}"

    if elf["e_machine"] != machine:
        yield f"its binary is for {elf['e_machine']}, not {machine}"
    libraries, versions = needs(elf)
    for library in sorted(libraries - LIBRARIES - {loader}):
        yield f"its binary links {library}"
    newest = max((name for name in versions if name.startswith("GLIBC_")), key=glibc_number, default=None)
    if newest is None:
        yield "its binary does not link glibc, so it cannot load a GPU's libraries"
    elif glibc_number(newest) > NEWEST_GLIBC:
        yield f"its binary needs {newest}"
    print(f"{wheel.name}: {newest}, {' '.join(sorted(libraries))}")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    found = [f"{wheel.name}: {problem}" for wheel in map(Path, sys.argv[1:]) for problem in problems(wheel)]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
