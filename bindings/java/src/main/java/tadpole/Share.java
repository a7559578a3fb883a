package tadpole;

import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;

/** One closeable object's hold on a {@link Resource}. */
final class Share {
  private static final AtomicReferenceFieldUpdater<Share, Resource> RESOURCE =
      AtomicReferenceFieldUpdater.newUpdater(Share.class, Resource.class, "resource");

  private volatile Resource resource;

  /** Takes over one of the resource's users. */
  Share(Resource resource) {
    this.resource = resource;
  }

  /** The resource, with one more user. {@code name} is for the error if this is closed. */
  Resource retain(String name) {
    Resource held = resource;
    if (held == null || !held.retain())
      throw new IllegalStateException(Native.printable(name) + " is closed");
    return held;
  }

  boolean isClosed() {
    return resource == null;
  }

  void close() {
    Resource held = RESOURCE.getAndSet(this, null);
    if (held != null) held.release();
  }
}
