package tadpole;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Converts elements to a type that may not hold them all, and refuses the first that would change. */
final class Narrowing {
  private static final int PIECE = 1 << 13;

  private final Tensor source;
  private final DType type;
  private final Buffer target;

  /** The target has elements of that type, from position 0. */
  Narrowing(Tensor source, DType type, Buffer target) {
    this.source = source;
    this.type = type;
    this.target = target;
  }

  /** {@code wide} has the source's values in a contiguous tensor of a 64-bit type. */
  void copy(Tensor wide) {
    int size = (int) wide.size();
    double[] reals = wide.dtype().isFloat() ? new double[Math.min(size, PIECE)] : null;
    long[] integers = reals == null ? new long[Math.min(size, PIECE)] : null;
    try (Tensor flat = wide.reshape(size)) {
      for (int done = 0, count; done < size; done += count) {
        count = Math.min(size - done, PIECE);
        try (Tensor piece = flat.narrow(0, done, count)) {
          piece.copyTo(reals != null ? DoubleBuffer.wrap(reals) : LongBuffer.wrap(integers));
        }
        for (int index = 0; index < count; index++) {
          if (reals != null) {
            putReal(done + index, reals[index]);
          } else {
            putInteger(done + index, integers[index]);
          }
        }
      }
    }
  }

  private void putReal(int index, double value) {
    boolean fits = type.isFloat()
        ? (float) value == value || Double.isNaN(value)
        : value == Math.rint(value) && value >= -0x1p63 && value < 0x1p63 && holds((long) value);
    if (!fits) throw misfit(index, Double.toString(value));
    store(index, (long) value, value);
  }

  private void putInteger(int index, long bits) {
    boolean isHuge = bits < 0 && source.dtype() == DType.UINT64;
    long magnitude = isHuge ? bits : Math.abs(bits);
    int digits = 64 - Long.numberOfLeadingZeros(magnitude) - Long.numberOfTrailingZeros(magnitude);
    boolean fits = type.isFloat() ? digits <= (type == DType.FLOAT32 ? 24 : 53) : !isHuge && holds(bits);
    if (!fits) throw misfit(index, isHuge ? Long.toUnsignedString(bits) : Long.toString(bits));
    store(index, bits, isHuge ? 2.0 * (bits >>> 1) : bits);
  }

  private boolean holds(long value) {
    int spare = 64 - 8 * type.bytes();
    return type == DType.BOOL ? value == 0 || value == 1 : value << spare >> spare == value;
  }

  private void store(int index, long integer, double real) {
    switch (type) {
      case FLOAT64 -> ((DoubleBuffer) target).put(index, real);
      case FLOAT32 -> ((FloatBuffer) target).put(index, (float) real);
      case INT64 -> ((LongBuffer) target).put(index, integer);
      case INT32 -> ((IntBuffer) target).put(index, (int) integer);
      case INT16 -> ((ShortBuffer) target).put(index, (short) integer);
      default -> ((ByteBuffer) target).put(index, (byte) integer);
    }
  }

  private TadpoleException misfit(int index, String value) {
    return TadpoleException.invalid("element " + index + " of " + source.layout + " is " + value + ", which "
                                    + type + " cannot hold exactly; Ops.cast converts with loss");
  }
}
