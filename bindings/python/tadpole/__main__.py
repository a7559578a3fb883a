"""The `tadpole` command, which is the executable that the package carries, and `import-onnx`."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from tadpole import _core
from tadpole._onnx.command import import_onnx


def main() -> NoReturn:
    if sys.argv[1:2] == ["import-onnx"]:
        sys.exit(import_onnx(sys.argv[2:]))
    os.execv(Path(_core.__file__).with_name("tadpole"), ["tadpole", *sys.argv[1:]])


if __name__ == "__main__":
    main()
