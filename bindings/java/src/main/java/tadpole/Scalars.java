package tadpole;

import java.util.Objects;

/** Java numbers as elements. A number may be rounded, but one that the type has no room for is an error. */
final class Scalars {
  private static final long[] NO_AXES = {};

  // The library's answers, by the ordinal of the tensor's type. Threads that race store the same one.
  private static final DType[] FLOAT_TYPES = new DType[DType.values().length];
  private static final DType[] INTEGER_TYPES = new DType[DType.values().length];

  private Scalars() {}

  /** Adds a number as an input, in the type that it takes beside {@code other}. */
  static void beside(Request request, double value, Tensor other, String otherName) {
    DType type = typeBeside(Objects.requireNonNull(other, otherName).dtype(), Request.FLOAT, FLOAT_TYPES);
    add(request, bitsOf(value, type), type, other.device());
  }

  static void beside(Request request, long value, Tensor other, String otherName) {
    DType type = typeBeside(Objects.requireNonNull(other, otherName).dtype(), Request.INT, INTEGER_TYPES);
    add(request, bitsOf(value, type), type, other.device());
  }

  private static DType typeBeside(DType other, long kind, DType[] known) {
    DType type = known[other.ordinal()];
    if (type == null) known[other.ordinal()] = type = DType.ofWord(Native.numberType(kind, other.word()));
    return type;
  }

  private static void add(Request request, long bits, DType type, Device device) {
    if (device.isCpu()) {
      request.repeated(bits, type, NO_AXES);
      return;
    }
    try (Tensor uploaded = Tensor.filled(bits, type, NO_AXES, device)) {
      request.input(uploaded, "a scalar");
    }
  }

  static long bitsOf(long value, DType type) {
    if (type == DType.FLOAT64) return Double.doubleToRawLongBits(value);
    if (type.isFloat()) return bitsOf(roundedToOdd(value), type);
    int spare = 64 - 8 * type.bytes();
    boolean fits =
        type.isSigned() ? value << spare >> spare == value : value >= 0 && value << spare >>> spare == value;
    if (!fits || (type == DType.BOOL && value > 1)) throw misfit(value, type);
    return value;
  }

  static long bitsOf(double value, DType type) {
    if (type == DType.FLOAT64) return Double.doubleToRawLongBits(value);
    if (type == DType.FLOAT32) return narrowed(value, 8, 23, type);
    if (type == DType.FLOAT16) return narrowed(value, 5, 10, type);
    if (type == DType.BFLOAT16) return narrowed(value, 8, 7, type);
    if (type == DType.UINT64 && value >= 0x1p63 && value < 0x1p64) return (long) (value - 0x1p64);
    if (value != Math.rint(value) || value < -0x1p63 || value >= 0x1p63) throw misfit(value, type);
    return bitsOf((long) value, type);
  }

  /** Keeps a trace of the bits that a double cannot hold, so that narrowing it further rounds only once. */
  private static double roundedToOdd(long value) {
    if (value > -(1L << 53) && value < 1L << 53) return value;
    long dropped = value & 0x7FF;
    return (value - dropped) | (dropped != 0 ? 0x800 : 0);
  }

  /** To nearest even, in a float format of so many bits. */
  private static long narrowed(double value, int exponentBits, int fractionBits, DType type) {
    long sign = Double.doubleToRawLongBits(value) >>> 63 << exponentBits + fractionBits;
    long infinity = (1L << exponentBits) - 1 << fractionBits;
    if (Double.isNaN(value)) return sign | infinity | 1L << fractionBits - 1;
    if (Double.isInfinite(value)) return sign | infinity;
    int lowestExponent = 2 - (1 << exponentBits - 1);
    int exponent = Math.max(Math.getExponent(value), lowestExponent);
    long significand = (long) Math.rint(Math.scalb(Math.abs(value), fractionBits - exponent));
    long magnitude = ((long) (exponent - lowestExponent) << fractionBits) + significand;
    if (magnitude >= infinity || (magnitude == 0 && value != 0)) throw misfit(value, type);
    return sign | magnitude;
  }

  private static TadpoleException misfit(Object value, DType type) {
    return TadpoleException.invalid(value + " does not fit " + type);
  }
}
