package tadpole;

/** The native library and its settings. */
public final class Tadpole {
  private Tadpole() {}

  /** Such as {@code 0.1.0}. */
  public static String version() {
    return Native.version();
  }

  /** {@code avx512}, {@code avx2}, {@code sse4}, {@code neon} or {@code baseline}. */
  public static String simdTarget() {
    return Native.simdTarget();
  }

  /** The most threads that one call uses, the caller's included. */
  public static int threadLimit() {
    return Native.threadLimit();
  }

  /** Sets the limit for every caller; 0 restores the default. */
  public static void setThreadLimit(int threads) {
    Native.setThreadLimit(threads);
  }

  /**
   * The host memory that tensors, graphs' buffers and running calls hold. Wrapped memory, mapped files and
   * GPU memory do not count.
   */
  public static long nativeBytes() {
    return Native.allocatedBytes();
  }
}
