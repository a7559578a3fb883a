"""Runs built-in ops and a user's, and prints the error of each fault that the arguments name."""

import sys
import threading

import numpy as np
import tadpole

ops = tadpole.load_ops("libops.so")
print(ops.clip(np.array([-5, 0.5])).tolist())
for fault in sys.argv[1:]:
    try:
        ops.faulty(np.ones(1), fault=fault)
    except Exception as error:
        print(error)

x = np.random.default_rng(0).integers(10, size=(300, 300)).astype(np.float32)
np.testing.assert_array_equal(tadpole.matmul(x, x), x @ x)
np.testing.assert_array_equal(tadpole.top_k(x, 5).indices, np.argsort(-x, kind="stable")[:, :5])
with np.testing.assert_raises_regex(ValueError, "301"):
    tadpole.top_k(x, 301)


def multiply_for_ever() -> None:
    while True:
        tadpole.matmul(x, x)


# At exit, Python ends this thread with the host's unwinder, through the wheel's frames.
threading.Thread(target=multiply_for_ever, daemon=True).start()
