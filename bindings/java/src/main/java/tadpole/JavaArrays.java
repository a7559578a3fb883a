package tadpole;

import java.nio.Buffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;

/** Between primitive arrays and tensors. */
final class JavaArrays {
  private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;
  private static final Op CAST = new Op("cast");

  private JavaArrays() {}

  /** No shape means a vector. */
  static Tensor toTensor(Buffer values, DType dtype, long[] given) {
    long[] shape = given.length == 0 ? new long[] {values.remaining()} : Layout.checkedShape(given, dtype);
    if (Layout.product(shape) != values.remaining()) {
      throw TadpoleException.invalid("got " + values.remaining() + " values for shape " + Layout.text(shape));
    }
    return Tensor.zeros(dtype, shape).copyFrom(values);
  }

  /** {@code type} is the array's. It takes the bits of a type of its kind and size, or else exact values. */
  static <A> A toArray(Tensor tensor, DType type, IntFunction<A> allocate, Function<A, Buffer> asBuffer) {
    if (tensor.size() > MAX_LENGTH) {
      throw TadpoleException.invalid(tensor.layout + " has too many elements for a Java array; take slices");
    }
    DType own = tensor.dtype();
    A array = allocate.apply((int) tensor.size());
    Buffer target = asBuffer.apply(array);
    if (own.isFloat() != type.isFloat() || own.bytes() > type.bytes()) {
      try (Tensor wide = widened(tensor)) {
        new Narrowing(tensor, type, target).copy(wide);
      }
    } else if (own.bytes() == type.bytes() && (own != DType.BOOL || type == DType.BOOL)) {
      tensor.copyTo(target);
    } else {
      try (Tensor widened = cast(tensor, type)) {
        widened.copyTo(target);
      }
    }
    return array;
  }

  /** A new contiguous tensor or view with the same values in 64 bits. */
  private static Tensor widened(Tensor tensor) {
    if (tensor.dtype().bytes() < 8)
      return cast(tensor, tensor.dtype().isFloat() ? DType.FLOAT64 : DType.INT64);
    return tensor.isContiguous() && tensor.device().isCpu() ? tensor.asReadOnly() : tensor.copyTo(Device.CPU);
  }

  private static Tensor cast(Tensor tensor, DType type) {
    return CAST.run(List.of(tensor), Map.of("dtype", type)).get(0);
  }

  static byte[] bytesOf(boolean[] values) {
    byte[] bytes = new byte[values.length];
    for (int index = 0; index < bytes.length; index++) bytes[index] = (byte) (values[index] ? 1 : 0);
    return bytes;
  }

  static boolean[] truthsOf(byte[] bytes) {
    boolean[] values = new boolean[bytes.length];
    for (int index = 0; index < bytes.length; index++) values[index] = bytes[index] != 0;
    return values;
  }
}
