package tadpole;

/** A refused call. The message names the op, the argument, what came and what was expected. */
public final class TadpoleException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The kind of fault. Later releases may add kinds. */
  public enum Code {
    /** A wrong count, type, shape, axis or buffer. */
    INVALID_ARGUMENT,
    /** No op has that name or hash. */
    UNKNOWN_OP,
    /** An index outside its axis. */
    INDEX_OUT_OF_RANGE,
    /** Native memory has run out. */
    OUT_OF_MEMORY,
    /** An op, type or device that this build or machine lacks. */
    UNSUPPORTED,
    /** A file cannot be read or written. */
    FILE,
    /** A fault in Tadpole or in a device. */
    INTERNAL;

    static Code of(int cCode) {
      switch (cCode) {
        case 1:
        case 6:
          return INVALID_ARGUMENT;
        case 2:
          return UNKNOWN_OP;
        case 3:
          return INDEX_OUT_OF_RANGE;
        case 4:
          return OUT_OF_MEMORY;
        case 5:
          return UNSUPPORTED;
        case 7:
          return FILE;
        default:
          return INTERNAL;
      }
    }
  }

  /** The kind of fault. */
  private final Code code;

  TadpoleException(Code code, String message) {
    super(message);
    this.code = code;
  }

  static TadpoleException invalid(String message) {
    return new TadpoleException(Code.INVALID_ARGUMENT, message);
  }

  /** The kind of fault. */
  public Code code() {
    return code;
  }
}
