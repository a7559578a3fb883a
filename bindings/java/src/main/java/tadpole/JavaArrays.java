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

  /** {@code type} is the array's. It takes the same bits, or wider ones that lose nothing. */
  static <A> A toArray(Tensor tensor, DType type, IntFunction<A> allocate, Function<A, Buffer> asBuffer) {
    DType own = tensor.dtype();
    if (own.isFloat() != type.isFloat() || own.bytes() > type.bytes()) {
      throw TadpoleException.invalid("an array of " + type + " cannot hold every " + own
                                     + "; Ops.cast converts");
    }
    if (tensor.size() > MAX_LENGTH) {
      throw TadpoleException.invalid(tensor.layout + " has too many elements for a Java array; take slices");
    }
    A array = allocate.apply((int) tensor.size());
    if (own.bytes() == type.bytes() && (own != DType.BOOL || type == DType.BOOL)) {
      tensor.copyTo(asBuffer.apply(array));
    } else {
      try (Tensor widened = CAST.run(List.of(tensor), Map.of("dtype", type)).get(0)) {
        widened.copyTo(asBuffer.apply(array));
      }
    }
    return array;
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
