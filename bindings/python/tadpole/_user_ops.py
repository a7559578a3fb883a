"""Functions for a library of the user's own ops."""

import hashlib
import os
import sys
from pathlib import Path
from types import ModuleType

from tadpole import _core


def load_ops(path: str | os.PathLike[str]) -> ModuleType:
    """Loads a shared library of your own ops, and gives a module with a function for every op now registered.

    Loading runs the library's code, so load only what you trust. Loading it again gives the same module.
    """
    # Imported here, because most programs never need them.
    from tadpole._signatures import signatures
    from tadpole._source import module_source

    _core.load_ops(os.fspath(path))
    # Pickle finds a named tuple's class by its module's name, which must be the same in every process.
    name = f"tadpole_ops_{hashlib.sha256(os.fsencode(Path(path).resolve())).hexdigest()[:16]}"
    if name in sys.modules:
        return sys.modules[name]
    module = ModuleType(name)
    exec(
        compile(module_source("Tadpole's ops, and yours.", signatures().values(), {}), f"<{name}>", "exec"),
        vars(module),
    )
    return sys.modules.setdefault(name, module)
