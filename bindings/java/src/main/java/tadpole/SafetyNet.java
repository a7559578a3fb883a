package tadpole;

import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Bounds what nobody closed. The collector cannot see native resources, so a call that would take more of
 * one that is over its {@link Budget} first requests a collection and frees what that finds. Other such calls
 * wait meanwhile.
 */
final class SafetyNet {
  /** About what the library's record of a result takes, beside the elements. */
  private static final long BYTES_PER_OBJECT = 512;

  private static final long HEAP_BYTES = Math.min(Runtime.getRuntime().maxMemory(), SystemRoom.UNLIMITED);
  private static final String NO_COLLECTION =
      ". Forgotten tensors and graphs cannot be freed, because System.gc() does nothing, as under "
      + "-XX:+DisableExplicitGC: close them, or use -XX:+ExplicitGCInvokesConcurrent instead";

  private static final Budget HOST = new Budget(HEAP_BYTES);
  private static final Budget GPU = new Budget(Math.min(HEAP_BYTES, 1L << 30));
  private static final Budget MAPPINGS = new Budget(SystemRoom.RESERVED_MAPPINGS);

  /** It spares other programs a native call. */
  private static volatile boolean usesGpu;

  private SafetyNet() {}

  static long hostBytes() {
    return Native.hostBytes() + BYTES_PER_OBJECT * Watch.count();
  }

  static void noteGpuUse() {
    usesGpu = true;
  }

  /** Makes a native call that keeps memory. If that runs out, the call is repeated after a collection. */
  static <T> T allocating(Supplier<T> call) {
    admit();
    try {
      return call.get();
    } catch (TadpoleException failure) {
      return recover(failure, call);
    }
  }

  /** The same for a call that may map the file. */
  static <T> T mapping(Path file, Supplier<T> call) {
    if (!MAPPINGS.admits(Native.mappings())) enforce(MAPPINGS, Native::mappings);
    admit();
    try {
      return call.get();
    } catch (TadpoleException failure) {
      if (!Files.isRegularFile(file)) throw failure; // A pipe can be read only once.
      return recover(failure, call);
    }
  }

  private static void admit() {
    if (!HOST.admits(hostBytes())) enforce(HOST, SafetyNet::hostBytes);
    if (usesGpu && !GPU.admits(Native.deviceBytes())) enforce(GPU, Native::deviceBytes);
  }

  private static void enforce(Budget budget, LongSupplier used) {
    synchronized (Watch.SWEEPING) {
      if (!budget.isExceededBy(used.getAsLong())) return;
      budget.close();
      boolean collected = collect();
      long before = used.getAsLong();
      sweep();
      long live = used.getAsLong();
      long room = SystemRoom.UNLIMITED;
      if (budget == MAPPINGS) room = SystemRoom.mappings();
      if (budget == HOST && !collected) {
        Native.trimHeap(); // Blocks that are kept for reuse would count as used.
        room = SystemRoom.bytes();
      }
      budget.reopen(before - live, live, room);
      if (room > 0) return;
      String cause = budget == MAPPINGS
          ? "the process is near its limit on mappings, vm.max_map_count, and Tadpole holds " + live
          : "the system has almost no memory left, and Tadpole holds " + live + " bytes";
      throw outOfMemory("out of memory: " + cause + (collected ? "" : NO_COLLECTION));
    }
  }

  private static <T> T recover(TadpoleException failure, Supplier<T> call) {
    if (failure.code() != TadpoleException.Code.OUT_OF_MEMORY) throw failure;
    boolean collected;
    synchronized (Watch.SWEEPING) {
      collected = collect();
      sweep();
    }
    try {
      return call.get();
    } catch (TadpoleException again) {
      if (collected || again.code() != failure.code()) throw again;
      throw outOfMemory(again.getMessage() + NO_COLLECTION);
    }
  }

  /** False if the JVM ignored the request. */
  private static boolean collect() {
    WeakReference<Object> canary = new WeakReference<>(new Object());
    System.gc();
    return canary.refersTo(null);
  }

  private static void sweep() {
    if (Watch.sweep()) Native.trimHeap();
  }

  private static TadpoleException outOfMemory(String message) {
    return new TadpoleException(TadpoleException.Code.OUT_OF_MEMORY, message);
  }
}
