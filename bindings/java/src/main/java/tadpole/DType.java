package tadpole;

import java.util.Locale;

/** The type of a tensor's elements. */
public enum DType {
  /** One byte; any but 0 is true. */
  BOOL(Kind.BOOL, 1),
  /** Java's {@code byte}. */
  INT8(Kind.SIGNED, 1),
  /** Java's {@code short}. */
  INT16(Kind.SIGNED, 2),
  /** Java's {@code int}. */
  INT32(Kind.SIGNED, 4),
  /** Java's {@code long}. */
  INT64(Kind.SIGNED, 8),
  /** The bits of a {@code byte}, unsigned. */
  UINT8(Kind.UNSIGNED, 1),
  /** The bits of a {@code short}, unsigned. */
  UINT16(Kind.UNSIGNED, 2),
  /** The bits of an {@code int}, unsigned. */
  UINT32(Kind.UNSIGNED, 4),
  /** The bits of a {@code long}, unsigned. */
  UINT64(Kind.UNSIGNED, 8),
  /** IEEE 754 half precision. */
  FLOAT16(Kind.FLOAT, 2),
  /** The upper half of a {@code float}. */
  BFLOAT16(Kind.BFLOAT, 2),
  /** Java's {@code float}. */
  FLOAT32(Kind.FLOAT, 4),
  /** Java's {@code double}. */
  FLOAT64(Kind.FLOAT, 8);

  /** DLPack's type codes. */
  private static final class Kind {
    static final int SIGNED = 0, UNSIGNED = 1, FLOAT = 2, BFLOAT = 4, BOOL = 6;
  }

  private static final DType[] ALL = values();

  private final int kind;
  private final int bytes;

  DType(int kind, int bytes) {
    this.kind = kind;
    this.bytes = bytes;
  }

  /** The size of one element. */
  public int bytes() {
    return bytes;
  }

  /** NumPy's name, such as {@code float32}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  boolean isFloat() {
    return kind == Kind.FLOAT || kind == Kind.BFLOAT;
  }

  boolean isSigned() {
    return kind == Kind.SIGNED;
  }

  long word() {
    return kind << 8 | 8 * bytes;
  }

  /** Null if there is no such type. */
  static DType ofWord(long word) {
    for (DType type : ALL) {
      if (type.word() == word) return type;
    }
    return null;
  }
}
