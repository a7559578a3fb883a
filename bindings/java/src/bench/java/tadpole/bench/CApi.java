package tadpole.bench;

import java.util.List;
import java.util.stream.LongStream;
import tadpole.Tensor;

/** The same calls made from C++, through libtadpole.so. */
final class CApi {
  static {
    System.loadLibrary("tadpole_c_api_timer");
  }

  private CApi() {}

  /** Operands are contiguous matrices. With no outputs, each call allocates and frees its result. */
  static Race.Runner runner(String op, List<Tensor> inputs, List<Tensor> outputs, long... iargs) {
    return calls -> time(op, describe(inputs), describe(outputs), iargs, calls);
  }

  private static long[] describe(List<Tensor> tensors) {
    return tensors.stream().flatMapToLong(tensor -> {
      int dlpackCode = switch (tensor.dtype()) {
        case BOOL -> 6;
        case FLOAT32 -> 2;
        case INT64 -> 0;
        default -> throw new IllegalArgumentException("no benchmark has " + tensor.dtype());
      };
      return LongStream.of(tensor.address(), dlpackCode, 8L * tensor.dtype().bytes(), tensor.shape()[0], tensor.shape()[1]);
    }).toArray();
  }

  private static native long time(String op, long[] inputs, long[] outputs, long[] iargs, int calls);
}
