"""The `tadpole` command, which is the executable that the package carries."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from tadpole import _core


def main() -> NoReturn:
    os.execv(Path(_core.__file__).with_name("tadpole"), ["tadpole", *sys.argv[1:]])


if __name__ == "__main__":
    main()
