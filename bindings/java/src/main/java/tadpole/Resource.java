package tadpole;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/**
 * Something native, freed when its last user releases it or, failing that, when it is unreachable. Its maker
 * is its first user; each open owner and each running call is another.
 */
final class Resource {
  private static final AtomicIntegerFieldUpdater<Resource> USERS =
      AtomicIntegerFieldUpdater.newUpdater(Resource.class, "users");

  private volatile int users = 1;
  private final Object keptAlive;
  private final Cleaner.Cleanable cleanable;

  private Resource(Object keptAlive, Runnable free) {
    this.keptAlive = keptAlive;
    cleanable = free == null ? null : SafetyNet.watch(this, free);
  }

  /** {@code free} runs once, on any thread. */
  static Resource freedBy(Runnable free) {
    return new Resource(null, free);
  }

  /** For memory that lasts while {@code owner} is reachable. */
  static Resource keeping(Object owner) {
    return new Resource(owner, null);
  }

  /** False if it has been freed. */
  boolean retain() {
    for (int seen = users; seen > 0; seen = users) {
      if (USERS.compareAndSet(this, seen, seen + 1)) return true;
    }
    return false;
  }

  void release() {
    if (USERS.decrementAndGet(this) == 0 && cleanable != null) cleanable.clean();
    Reference.reachabilityFence(keptAlive);
    Reference.reachabilityFence(this);
  }
}
