package tadpole;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Closes every tensor that its thread makes while it is the innermost open scope: results, views and
 * wrappers.
 *
 * <pre>{@code
 * try (Scope scope = Scope.open()) {
 *   Tensor mask = Ops.greater(scores, 0.5);
 *   return scope.keep(Ops.booleanMask(scores, mask));
 * }
 * }</pre>
 */
public final class Scope implements AutoCloseable {
  private static final ThreadLocal<Scope> INNERMOST = new ThreadLocal<>();
  private static final int FIRST_SWEEP = 64;

  private final Scope outer;
  private List<Tensor> tensors = new ArrayList<>(); // null once closed
  private int nextSweep = FIRST_SWEEP;

  private Scope(Scope outer) {
    this.outer = outer;
  }

  /** Opens a scope inside this thread's open ones. */
  public static Scope open() {
    Scope scope = new Scope(firstOpen(INNERMOST.get()));
    INNERMOST.set(scope);
    return scope;
  }

  /** Hands one of this scope's tensors to the scope around it or, if there is none, to the caller. */
  public Tensor keep(Tensor tensor) {
    if (remove(tensor)) addTo(outer, tensor);
    return tensor;
  }

  /** Hands one of this scope's tensors to the caller, who must close it. */
  public Tensor detach(Tensor tensor) {
    remove(tensor);
    return tensor;
  }

  /** Closes its tensors. Any thread may call this, any number of times. */
  @Override
  public void close() {
    List<Tensor> owned;
    synchronized (this) {
      owned = tensors;
      tensors = null;
    }
    if (INNERMOST.get() == this) INNERMOST.set(firstOpen(outer));
    if (owned != null) owned.forEach(Tensor::close);
  }

  static Tensor adopt(Tensor tensor) {
    addTo(INNERMOST.get(), tensor);
    return tensor;
  }

  private static Scope firstOpen(Scope scope) {
    while (scope != null && scope.isClosed()) scope = scope.outer;
    return scope;
  }

  private static void addTo(Scope scope, Tensor tensor) {
    while (scope != null && !scope.add(tensor)) scope = scope.outer;
  }

  private synchronized boolean isClosed() {
    return tensors == null;
  }

  private synchronized boolean add(Tensor tensor) {
    if (tensors == null) return false;
    if (tensors.size() >= nextSweep) {
      // A long loop that closes its own tensors must not fill the heap.
      tensors.removeIf(Tensor::isClosed);
      nextSweep = Math.max(FIRST_SWEEP, 2 * tensors.size());
    }
    return tensors.add(tensor);
  }

  private synchronized boolean remove(Tensor tensor) {
    Objects.requireNonNull(tensor, "tensor");
    if (tensors == null) throw new IllegalStateException("the scope is closed");
    int index = tensors.lastIndexOf(tensor);
    if (index >= 0) tensors.remove(index);
    return index >= 0;
  }
}
