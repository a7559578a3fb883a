"""Copies the notices of the packages whose code is in the portable binaries."""

import argparse
import json
import shutil
from pathlib import Path

PACKAGES = ("cli11", "dlpack", "flatbuffers", "libhwy", "libzlib", "nlohmann_json", "tbb")
GCC_PACKAGES = ("libgcc", "libstdcxx")
INTRODUCTION = """\
The native libraries hold code from Debian's libminizip-dev and from the conda-forge packages below,
whose recipes name their source.
The copies of their shared libraries are changed: their sonames and symbols are renamed.

"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchain", type=Path, help="the conda environment")
    parser.add_argument("output", type=Path, help="the directory to write to")
    options = parser.parse_args()

    records = (json.loads(path.read_text()) for path in options.toolchain.glob("conda-meta/*.json"))
    installed = {record["name"]: record for record in records}
    for name in PACKAGES:
        shutil.copytree(
            Path(installed[name]["extracted_package_dir"], "info/licenses"), options.output / name
        )
    shutil.copy("/usr/share/doc/libminizip-dev/copyright", options.output / "minizip.txt")
    # GCC's packages hold only the exception, and not the licence that it changes.
    gcc = options.output / "gcc"
    shutil.copytree(options.toolchain / "share/licenses/libstdc++", gcc)
    shutil.copy("/usr/share/common-licenses/GPL-3", gcc)
    versions = "".join(f"{name} {installed[name]['version']}\n" for name in PACKAGES + GCC_PACKAGES)
    (options.output / "README").write_text(INTRODUCTION + versions)


if __name__ == "__main__":
    main()
