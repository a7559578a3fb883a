package tadpole;

import java.nio.file.Path;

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

  /**
   * Loads a shared library that is linked to an installed Tadpole, which runs its code, and registers all the
   * ops that it declares, or none. {@link Op#find} and graphs then know them. The library stays loaded, and
   * loading it again changes nothing.
   */
  public static void loadOps(Path library) {
    Op.rememberBuiltIns();
    try (Request request = new Request()) {
      request.path(library);
      Native.loadOps(request.words, request.size);
    }
  }

  /**
   * The most threads that one call uses, the caller's included. The default is the environment variable
   * {@code TADPOLE_THREADS}, or else {@link Runtime#availableProcessors}.
   */
  public static int threadLimit() {
    return Native.threadLimit();
  }

  /** Sets the limit for every caller; 0 restores the default. */
  public static void setThreadLimit(int threads) {
    Native.setThreadLimit(threads == 0 ? Native.defaultThreadLimit() : threads);
  }

  /**
   * The memory that tensors, graphs, builders and running calls hold, on the host and on GPUs. A mapped file
   * counts at its whole size, and records such as a graph's nodes are estimated. Wrapped memory does not
   * count.
   */
  public static long nativeBytes() {
    return SafetyNet.hostBytes() + Native.deviceBytes() + Native.mappedBytes();
  }

  /**
   * Frees the large blocks that the library keeps for reuse, which are at most 256 MiB in all, and has malloc
   * return its own free memory to the system.
   */
  public static void releaseCachedMemory() {
    Native.trimHeap();
  }
}
