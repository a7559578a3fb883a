package tadpole;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * The C API, unchecked: callers hold a {@link Resource} for each handle and address that they pass. {@code
 * words} and {@code size} are a {@link Request}'s, and a returned {@code long[]} is read by a {@link Reply}.
 */
final class Native {
  static {
    NativeLoader.load();
    setThreadLimit(defaultThreadLimit());
  }

  private Native() {}

  static native String version();
  static native String simdTarget();
  static native int threadLimit();
  static native void setThreadLimit(int threads);
  static native long hostBytes();
  static native long deviceBytes();
  static native long mappedBytes();
  static native long mappings();
  static native void trimHeap();
  private static native long[] printable(byte[] text);
  static native long[] devices();
  static native void synchronize(long device);

  static native long addressOf(Buffer buffer);
  static native ByteBuffer bufferAt(long address, int bytes);
  static native void freeResult(long result);
  static native long[] copy(long[] words, int size);
  static native void copyInto(long[] words, int size);
  static native long[] load(long[] words, int size);
  static native long[] loadNpz(long[] words, int size);
  static native void save(long[] words, int size);
  static native byte[] format(long[] words, int size);

  static native long findOp(long[] words, int size);
  static native long numberType(long kind, long beside);
  static native void loadOps(long[] words, int size);
  static native long opAt(int index);
  static native long[] describeOp(long op);
  static native long[] runOp(long op, long[] words, int size, boolean keepsLayout);
  static native void runOpInto(long op, long[] words, int size);

  static native long loadGraph(long[] words, int size);
  static native long parseGraph(byte[] bytes, boolean isJson);
  static native void freeGraph(long graph);
  static native void saveGraph(long graph, long[] words, int size);
  static native byte[] graphBytes(long graph);
  static native byte[] describeGraph(long graph, boolean asDot);
  static native long[] graphSignature(long graph);
  static native long[] runGraph(long graph, long[] words, int size);

  static native long createBuilder();
  static native void freeBuilder(long builder);
  static native void addInput(long builder, long[] words, int size);
  static native void addConstant(long builder, long[] words, int size);
  static native void addNode(long builder, long[] words, int size);
  static native void addOutput(long builder, long[] words, int size);
  static native long buildGraph(long builder);

  /** The JVM's count of processors, or 0 if the library is to follow a positive TADPOLE_THREADS. */
  static int defaultThreadLimit() {
    String stated = System.getenv("TADPOLE_THREADS");
    boolean isStated = stated != null && stated.matches("(?s)\\s*\\+?0*[1-9].*");
    return isStated ? 0 : Runtime.getRuntime().availableProcessors();
  }

  /** Users' text as it may stand in a message: escaped and cut, as the library does it. */
  static String printable(Object text) {
    return new Reply(printable(String.valueOf(text).getBytes(StandardCharsets.UTF_8))).text();
  }

  /** Native code calls this to throw. */
  private static void fail(int code, byte[] message) {
    throw new TadpoleException(TadpoleException.Code.of(code), new String(message, StandardCharsets.UTF_8));
  }
}
