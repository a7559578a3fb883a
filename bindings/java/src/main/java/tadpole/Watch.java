package tadpole;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;

/**
 * Frees a native object of Tadpole's own once its {@link Resource} is unreachable. Unlike with a {@code
 * Cleaner}, any thread can free all that a collection has found, and so knows when that is done.
 */
final class Watch extends PhantomReference<Resource> implements Runnable {
  /** Held while forgotten objects are freed. No user's code runs under it. */
  static final Object SWEEPING = new Object();

  private static final long IDLE_MILLISECONDS = 10_000;
  private static final ReferenceQueue<Resource> FORGOTTEN = new ReferenceQueue<>();

  /** The head of a ring of all watches. Its monitor guards the links and the two fields below. */
  private static final Watch RING = new Watch(null, null);
  private static int count;
  private static boolean hasThread;

  private final Runnable free;
  private Watch previous = this;
  private Watch next = this;

  private Watch(Resource resource, Runnable free) {
    super(resource, FORGOTTEN);
    this.free = free;
  }

  static Watch over(Resource resource, Runnable free) {
    Watch watch = new Watch(resource, free);
    synchronized (RING) {
      watch.previous = RING;
      watch.next = RING.next;
      RING.next.previous = watch;
      RING.next = watch;
      count++;
      if (!hasThread) startThread();
    }
    return watch;
  }

  /** How many objects have yet to be freed. It takes no lock, so other threads' latest may be missing. */
  static int count() {
    return count;
  }

  /** Only the first call frees the object. */
  @Override
  public void run() {
    synchronized (RING) {
      if (next == this) return;
      previous.next = next;
      next.previous = previous;
      previous = next = this;
      count--;
    }
    free.run();
  }

  /** Frees all that collections have found, queued or not, and says whether there was any. */
  static boolean sweep() {
    List<Watch> found = new ArrayList<>();
    synchronized (RING) {
      for (Watch watch = RING.next; watch != RING; watch = watch.next) {
        if (watch.refersTo(null)) found.add(watch);
      }
    }
    found.forEach(Watch::run);
    return !found.isEmpty();
  }

  /** The thread inherits nothing and ends when idle, so that it pins no application's class loader. */
  private static void startThread() {
    Thread thread = new Thread(null, Watch::freeInBackground, "tadpole-cleaner", 1 << 20, false);
    thread.setContextClassLoader(null);
    thread.setDaemon(true);
    thread.start();
    hasThread = true;
  }

  private static void freeInBackground() {
    while (true) {
      Watch watch = nextForgotten();
      if (watch != null) {
        synchronized (SWEEPING) {
          watch.run();
        }
        continue;
      }
      synchronized (RING) {
        hasThread = count > 0;
        if (!hasThread) return;
      }
    }
  }

  private static Watch nextForgotten() {
    try {
      return (Watch) FORGOTTEN.remove(IDLE_MILLISECONDS);
    } catch (InterruptedException | OutOfMemoryError passing) {
      return null; // The thread must outlast these while anything is watched.
    }
  }
}
