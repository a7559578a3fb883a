"""Read by mypy, never run. Under --strict, a line that is marked to be ignored must be an error."""

import numpy as np
import tadpole

x = np.zeros((2, 3), np.float32)

values, indices = tadpole.top_k(x, 2, axis=0)
best: tadpole.TopKResult = tadpole.top_k(x, np.int64(2), mask=[True, False, True], out=(values, indices))
tadpole.pad(x, [[1, 0], [0, 2]], mode="reflect")
tadpole.where(x > 0, np.float32(1), -1.5, out=x)
tadpole.concat([x, best.values], axis=np.int32(1))
tadpole.cast(memoryview(b"ab"), np.float16)
tadpole.reshape(x, x.shape)
tadpole.take(x, 0)

tadpole.pad(x, [[1, 0], [0, 2]], mode="mirror")  # type: ignore[arg-type]
tadpole.top_k(x, 2, axis=0.5)  # type: ignore[arg-type]
tadpole.top_k(x, 2, dim=0)  # type: ignore[call-arg]
tadpole.where("mask", x, x)  # type: ignore[arg-type]
tadpole.where(x, x, x, out=[1.0])  # type: ignore[arg-type]
tadpole.cast(x)  # type: ignore[call-arg]
print(best.scores)  # type: ignore[attr-defined]
tadpole.no_such_op(x)  # type: ignore[attr-defined]
