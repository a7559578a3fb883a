"""Prints each CUDA kernel's registers, shared memory, instructions and occupancy, from cuobjdump."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WARP = 32


@dataclass(frozen=True)
class Multiprocessor:
    """The limits of one, from the table of compute capabilities in the CUDA programming guide."""

    warps: int
    blocks: int
    shared_bytes: int
    registers: int = 65536


MULTIPROCESSORS = {
    "sm_75": Multiprocessor(warps=32, blocks=16, shared_bytes=64 * 1024),
    "sm_80": Multiprocessor(warps=64, blocks=32, shared_bytes=164 * 1024),
    "sm_90": Multiprocessor(warps=64, blocks=32, shared_bytes=228 * 1024),
}


@dataclass(frozen=True)
class Kernel:
    name: str
    threads: int
    registers: int
    shared_bytes: int
    local_bytes: int
    instructions: int

    def occupancy(self, limits: Multiprocessor) -> float:
        """The share of a multiprocessor's warps that can be resident at once."""
        warps = -(-self.threads // WARP)
        # Each of the four schedulers gives out its quarter of the registers, 8 a thread at a time.
        warps_by_registers = 4 * (limits.registers // 4 // (-(-self.registers // 8) * 8 * WARP))
        blocks = min(limits.blocks, limits.warps // warps, warps_by_registers // warps)
        if self.shared_bytes:
            blocks = min(blocks, limits.shared_bytes // self.shared_bytes)
        return blocks * warps / limits.warps


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"kernel_report: {command[0]} failed: {result.stderr.strip()}")
    return result.stdout


def sections(text: str, heading: str) -> dict[str, str]:
    """The text after each match of `heading`, by its one group."""
    parts = re.split(heading, text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def short_name(symbol: str) -> str:
    name = re.sub(r"tadpole::(cuda::)?|\(anonymous namespace\)::", "", output_of("c++filt", "-p", symbol))
    name = name.strip().removeprefix("run_kernel<").removesuffix(">").replace(" >", ">").strip()
    for long, short in (("char", "u8"), ("short", "u16"), ("int", "u32"), ("long", "u64")):
        name = name.replace(f"unsigned {long}", short)
    return name


def kernels_in(library: Path, arch: str) -> Iterator[Kernel]:
    """Tadpole's own, which are all instances of run_kernel."""

    def dump(what: str, heading: str) -> dict[str, str]:
        return sections(output_of("cuobjdump", "--gpu-architecture", arch, what, library), heading)

    attributes = dump("--dump-elf", r"^\.nv\.info\.(\S+)$")
    code = dump("--dump-sass", r"^\s*Function : (\S+)$")
    for symbol, text in dump("--dump-resource-usage", r"^ Function (\S+):$").items():
        bound = re.search(r"EIATTR_MAX_THREADS\s+Format:\s+\S+\s+Value:\s+(\S+)", attributes.get(symbol, ""))
        if "run_kernel" not in symbol or bound is None:
            continue
        usage = {name: int(count) for name, count in re.findall(r"(\w+):(\d+)", text.strip().splitlines()[0])}
        yield Kernel(
            name=short_name(symbol),
            threads=int(bound[1], 0),
            registers=usage["REG"],
            shared_bytes=usage["SHARED"],
            local_bytes=usage["LOCAL"] + usage["STACK"],
            instructions=len(re.findall(r"^\s+/\*[0-9a-f]{4,}\*/\s+(?!NOP)", code[symbol], re.MULTILINE)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/kernel_report.sh", description=__doc__)
    parser.add_argument("--arch", choices=MULTIPROCESSORS, default="sm_90")
    parser.add_argument("--only", default="", metavar="TEXT", help="the kernels whose names contain this")
    parser.add_argument(
        "--library",
        type=Path,
        default=ROOT / "build/lib/libtadpole.so",
        metavar="FILE",
        help="a library or object file of a CUDA build (default: build/lib/libtadpole.so)",
    )
    options = parser.parse_args()
    kernels = [kernel for kernel in kernels_in(options.library, options.arch) if options.only in kernel.name]
    if not kernels:
        sys.exit(f"kernel_report: {options.library} has no such kernel for {options.arch}")
    print("| Kernel | Threads | Registers | Shared bytes | Local bytes | Instructions | Occupancy |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for kernel in sorted(kernels, key=lambda kernel: kernel.name):
        counts = (
            kernel.threads,
            kernel.registers,
            kernel.shared_bytes,
            kernel.local_bytes,
            kernel.instructions,
        )
        occupancy = kernel.occupancy(MULTIPROCESSORS[options.arch])
        print(f"| `{kernel.name}` | {' | '.join(map(str, counts))} | {occupancy:.0%} |")


if __name__ == "__main__":
    main()
