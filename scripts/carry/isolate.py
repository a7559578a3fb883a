"""Copies binaries with every library outside glibc that they need, so that they meet no other copy.

LIEF gives each carried library a private soname, which keeps the dynamic linker from taking the host's
library for ours or ours for the host's. Their symbols get private names too, because the global scope is
searched first, and a JVM puts libstdc++ there. The binaries keep their own names and symbols.
"""

import argparse
import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from lief import ELF

GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux.*")
SHN_UNDEF, SHN_ABS = 0, 0xFFF1
SUPERSEDED = 0x8000  # the bit that marks a version of a symbol as not the default


def parse(path: Path) -> ELF.Binary:
    binary = ELF.parse(path)
    if binary is None:
        sys.exit(f"{path} is not an ELF file")
    return binary


def dependencies_first(binaries: list[Path]) -> dict[str, Path]:
    """By soname, the libraries to carry, each after those that it needs itself."""
    listing = subprocess.run(["ldd", *binaries], check=True, capture_output=True, text=True).stdout
    found = dict(reversed(re.findall(r"(\S+) => (/.*) \(0x", listing)))
    own = {path.name for path in binaries}
    ordered: dict[str, Path] = {}

    def add_dependencies(path: Path) -> None:
        for soname in map(str, parse(path).libraries):
            if soname not in ordered and soname not in own and not GLIBC.fullmatch(soname):
                if soname not in found:
                    sys.exit(f"cannot find {soname}; add its directory to LD_LIBRARY_PATH")
                add_dependencies(Path(found[soname]))
                ordered[soname] = Path(found[soname])

    for path in binaries:
        add_dependencies(path)
    return ordered


def rename_libraries(binary: ELF.Binary, sonames: dict[str, str]) -> None:
    for entry in binary.dynamic_entries:
        if isinstance(entry, ELF.DynamicEntryLibrary | ELF.DynamicSharedObject) and entry.name in sonames:
            old = str(entry.name)
            entry.name = sonames[old]
            # One build of it is carried, and auditwheel would take its versions for demands on the host.
            binary.remove_version_requirement(old)


def rename_symbols(binary: ELF.Binary, names: set[str | bytes], prefix: str) -> None:
    for symbol in binary.dynamic_symbols:
        if symbol.name in names:
            version = symbol.symbol_version
            is_superseded = version is not None and version.value & SUPERSEDED
            symbol.name = f"{prefix}{'old_' if is_superseded else ''}{symbol.name!s}"


def parse_stripped(path: Path) -> ELF.Binary:
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(directory, path.name)
        subprocess.run(["strip", "-o", copy, path], check=True)
        return parse(copy)


def java_index(files: dict[str, ELF.Binary]) -> str:
    versions = " ".join(
        str(version.name)
        for binary in files.values()
        for library in binary.symbols_version_requirement
        for version in library.get_auxiliary_symbols()
    )
    minor = max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions)))
    return f"files={' '.join(files)}\nload={' '.join(files)}\nglibc=2.{minor}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run-path", help="where each file looks for the others (default: nowhere)")
    parser.add_argument("--java-index", type=Path, help="where to list the files for the JAR's loader")
    parser.add_argument("output", type=Path, help="the directory to write to")
    parser.add_argument("binaries", type=Path, nargs="+")
    options = parser.parse_args()

    carried = dependencies_first(options.binaries)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in carried.values())).hexdigest()[:8]
    sonames = {soname: f"libtadpole_{soname[3:].partition('.so')[0]}_{digest}.so" for soname in carried}
    files = {sonames[soname]: parse_stripped(path) for soname, path in carried.items()}
    definitions = {
        symbol.name
        for library in files.values()
        for symbol in library.dynamic_symbols
        if symbol.name and symbol.shndx not in (SHN_UNDEF, SHN_ABS)
    }
    files |= {path.name: parse(path) for path in options.binaries}

    options.output.mkdir(parents=True, exist_ok=True)
    for name, binary in files.items():
        rename_symbols(binary, definitions, f"tp{digest}_")
        rename_libraries(binary, sonames)
        binary.remove(ELF.DynamicEntry.TAG.RPATH)
        binary.remove(ELF.DynamicEntry.TAG.RUNPATH)
        if options.run_path:
            binary.add(ELF.DynamicEntryRpath(options.run_path))
        binary.write(str(options.output / name))
        (options.output / name).chmod(0o755)
    if options.java_index:
        options.java_index.write_text(java_index(files))


if __name__ == "__main__":
    main()
