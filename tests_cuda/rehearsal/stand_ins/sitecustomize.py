"""Loads the emulated library first, since the package's RPATH outranks LD_LIBRARY_PATH."""

import ctypes

ctypes.CDLL("libtadpole.so.0")
