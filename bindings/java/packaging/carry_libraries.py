"""Lays out the JAR's native libraries, so that they need only glibc and meet no other copy in the process.

Usage: carry_libraries.py JNI_LIBRARY OUTPUT_DIRECTORY

The JNI library's dependencies are copied, and their sonames and symbols renamed in place. A new soname
keeps the dynamic linker from taking the host's library for ours, or ours for the host's. New symbol names
keep it from binding us to a library in the global scope, as Debian's JVM puts libstdc++ there.
Tadpole's own symbols are renamed too, and jni/carried_ops.cpp gives a user's library the same names.
"""

import hashlib
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux.*")
DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH = 1, 14, 15, 29
SHN_UNDEF, SHN_ABS = 0, 0xFFF1


class Library:
    """A little-endian, 64-bit ELF shared library, edited in memory."""

    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        if self.data[:6] != b"\x7fELF\x02\x01":
            sys.exit(f"{path} is not a little-endian, 64-bit ELF file")
        (table,) = struct.unpack_from("<Q", self.data, 0x28)
        size, count, names = struct.unpack_from("<HHH", self.data, 0x3A)
        headers = [struct.unpack_from("<I20xQQ", self.data, table + i * size) for i in range(count)]
        self.sections = {
            self.text(headers[names][1] + name): slice(start, start + length)
            for name, start, length in headers
        }
        if ".gnu.hash" not in self.sections:
            sys.exit(f"{path} has no GNU hash table")

    def text(self, offset: int) -> str:
        return self.data[offset : self.data.index(0, offset)].decode()

    def dynamic_strings(self, *tags: int) -> list[int]:
        entries = struct.iter_unpack("<qQ", self.data[self.sections[".dynamic"]])
        return [self.sections[".dynstr"].start + value for tag, value in entries if tag in tags]

    def symbols(self) -> Iterator[tuple[int, int]]:
        """The offset of each dynamic symbol's name, and its section."""
        for name, section in struct.iter_unpack("<I2xH16x", self.data[self.sections[".dynsym"]]):
            yield self.sections[".dynstr"].start + name, section

    def definitions(self) -> set[str]:
        names = {self.text(name) for name, section in self.symbols() if section not in (SHN_UNDEF, SHN_ABS)}
        return names - {""}

    def rename(self, new_names: dict[str, str]) -> None:
        offsets = self.dynamic_strings(DT_NEEDED, DT_SONAME) + [name for name, _ in self.symbols()]
        wanted = {offset: new_names.get(self.text(offset), self.text(offset)) for offset in offsets}
        for offset, name in wanted.items():
            self.data[offset : offset + len(name)] = name.encode()
        for offset, name in wanted.items():
            if self.text(offset) != name:
                sys.exit(f"cannot rename {name}: it shares its bytes with another name")

    def forget_plugins(self) -> None:
        """oneTBB looks for plug-ins beside itself, where anyone may write once the loader has cleaned up."""
        constants = self.sections[".rodata"]
        self.data[constants] = re.sub(
            rb"lib\w+\.so(\.\d+)*\0",
            lambda name: b"/".ljust(len(name[0]), b"\0"),
            bytes(self.data[constants]),
        )

    def glibc_versions(self) -> list[tuple[int, int]]:
        found = re.findall(rb"GLIBC_(\d+)\.(\d+)", self.data[self.sections[".dynstr"]])
        return [(int(major), int(minor)) for major, minor in found]


def dependencies_first(path: Path) -> dict[str, Library]:
    """By soname, every library outside glibc that `path` needs, each after those that it needs itself."""
    listing = subprocess.run(["ldd", path], check=True, capture_output=True, text=True).stdout
    paths = dict(re.findall(r"(\S+) => (/.*) \(0x", listing))
    ordered: dict[str, Library] = {}

    def add_dependencies(library: Library) -> None:
        for soname in map(library.text, library.dynamic_strings(DT_NEEDED)):
            if soname not in ordered and not GLIBC.fullmatch(soname):
                if soname not in paths:
                    sys.exit(f"cannot find {soname}; add its directory to LD_LIBRARY_PATH")
                dependency = Library(Path(paths[soname]))
                add_dependencies(dependency)
                ordered[soname] = dependency

    add_dependencies(Library(path))
    return ordered


def private_symbol(name: str) -> str:
    """Another name of the same length and GNU hash (h * 33 + c), so that the hash table stays right."""
    return chr(ord(name[0]) + 1) + chr(ord(name[1]) - 33) + name[2:]


def stem(soname: str) -> str:
    return soname.removeprefix("lib").partition(".so")[0]


def main(jni_path: Path, output: Path) -> None:
    carried = dependencies_first(jni_path)
    digest = hashlib.sha256(b"".join(library.data for library in carried.values())).hexdigest()
    new_names = {soname: f"{stem(soname)}-{digest}"[: len(soname)] for soname in carried}
    for soname, library in carried.items():
        new_names |= {name: private_symbol(name) for name in library.definitions()}
        if stem(soname) == "tbb":
            library.forget_plugins()

    loaded = {f"libtadpole_{stem(soname)}.so": library for soname, library in carried.items()}
    loaded[jni_path.name] = Library(jni_path)
    new_names |= {name: private_symbol(name) for name in loaded[jni_path.name].definitions() - {"JNI_OnLoad"}}
    for library in loaded.values():
        library.rename(new_names)

    output.mkdir(parents=True)
    for name, library in loaded.items():
        if any("$ORIGIN" in library.text(path) for path in library.dynamic_strings(DT_RPATH, DT_RUNPATH)):
            sys.exit(f"{name} searches its own directory, which anyone may make again once it is deleted")
        (output / name).write_bytes(library.data)
    major, minor = max(version for library in loaded.values() for version in library.glibc_versions())
    (output / "libraries.properties").write_text(
        f"files={' '.join(loaded)}\nload={' '.join(loaded)}\nglibc={major}.{minor}\n"
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
