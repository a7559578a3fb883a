package tadpole;

import java.lang.ref.Cleaner;

/**
 * Frees what nobody closed. The collector cannot see native memory, so one is requested when that passes a
 * limit. The limit then doubles, unless forgotten tensors turn up: a program that closes its own sees few.
 */
final class SafetyNet {
  private static final long LOWEST_LIMIT = Runtime.getRuntime().maxMemory();

  private static volatile Thread cleanerThread;
  private static volatile long limit = LOWEST_LIMIT;

  private static final Cleaner CLEANER = Cleaner.create(work -> {
    // It inherits nothing, so that it pins no application's class loader.
    cleanerThread = new Thread(null, work, "tadpole-cleaner", 1 << 20, false);
    cleanerThread.setContextClassLoader(null);
    return cleanerThread;
  });

  private SafetyNet() {}

  static Cleaner.Cleanable watch(Resource resource, Runnable free) {
    Cleaner.Cleanable cleanable = CLEANER.register(resource, () -> {
      free.run();
      if (Thread.currentThread() == cleanerThread) lowerLimit();
    });
    if (Native.allocatedBytes() > limit) collect();
    return cleanable;
  }

  private static synchronized void lowerLimit() {
    limit = Math.min(limit, Math.max(LOWEST_LIMIT, 2 * Native.allocatedBytes()));
  }

  private static synchronized void collect() {
    long used = Native.allocatedBytes();
    if (used <= limit) return;
    limit = 2 * used;
    System.gc();
  }
}
