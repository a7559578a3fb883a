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
  private Runnable free;

  /** Users' code may block, so it runs on a thread that the safety net never waits for. */
  private static final class Callbacks {
    static final Cleaner CLEANER = Cleaner.create(work -> {
      // It inherits nothing, so that it pins no application's class loader.
      Thread thread = new Thread(null, work, "tadpole-callbacks", 1 << 20, false);
      thread.setContextClassLoader(null);
      return thread;
    });
  }

  private Resource(Object keptAlive) {
    this.keptAlive = keptAlive;
  }

  /** For an object of the library's. {@code free} runs once, on any thread. */
  static Resource freedBy(Runnable free) {
    Resource resource = new Resource(null);
    resource.free = Watch.over(resource, free);
    return resource;
  }

  /** For a user's memory. {@code callback} runs once, on any thread. */
  static Resource releasedBy(Runnable callback) {
    Resource resource = new Resource(null);
    resource.free = Callbacks.CLEANER.register(resource, callback)::clean;
    return resource;
  }

  /** For memory that lasts while {@code owner} is reachable. */
  static Resource keeping(Object owner) {
    return new Resource(owner);
  }

  /** False if it has been freed. */
  boolean retain() {
    for (int seen = users; seen > 0; seen = users) {
      if (USERS.compareAndSet(this, seen, seen + 1)) return true;
    }
    return false;
  }

  void release() {
    if (USERS.decrementAndGet(this) == 0 && free != null) free.run();
    Reference.reachabilityFence(keptAlive);
    Reference.reachabilityFence(this);
  }
}
