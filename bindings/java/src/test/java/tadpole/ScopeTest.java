package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ScopeTest {
  @Test
  void aLargeTensorStopsCountingThoughItsMemoryIsKept() {
    Tadpole.releaseCachedMemory();
    Tensor first = Tensor.zeros(DType.INT8, 32 << 20);
    long address = first.address();
    long held = Tadpole.nativeBytes();
    first.close();
    assertTrue(Tadpole.nativeBytes() <= held - (32 << 20));
    try (Tensor second = Tensor.zeros(DType.INT8, 32 << 20)) {
      assertEquals(address, second.address());
    }
  }

  @Test
  void closesResultsViewsAndWrappers() {
    Scope scope = Scope.open();
    Tensor x = Tensor.zeros(DType.FLOAT32, 1 << 20);
    List<Tensor> made = List.of(x, x.at(0, 1), Ops.topK(x, 1).indices(), Tensor.wrap(direct(4), DType.INT8));
    long held = Tadpole.nativeBytes();
    scope.close();
    scope.close();
    assertTrue(made.stream().allMatch(Tensor::isClosed));
    assertTrue(Tadpole.nativeBytes() <= held - (4 << 20));
    assertClosed("the scope", () -> scope.keep(x));
    assertClosed("the scope", () -> scope.detach(x));
  }

  @Test
  void keepHandsOutOneLevelAndDetachAllTheWay() {
    Tensor kept;
    Tensor detached;
    Tensor keptTwice;
    try (Scope outer = Scope.open()) {
      try (Scope inner = Scope.open()) {
        kept = inner.keep(floats(1, 2).at(0, 1));
        detached = inner.detach(floats(3));
        keptTwice = outer.keep(inner.keep(floats(4)));
      }
      assertEquals(2, kept.getDouble());
    }
    assertTrue(kept.isClosed());
    try (detached; keptTwice) {
      assertEquals(7, detached.getDouble(0) + keptTwice.getDouble(0));
    }
  }

  @Test
  void keepNeverTakesOverTheCallersTensor() {
    try (Tensor mine = floats(1)) {
      Scope outer = Scope.open();
      try (Scope inner = Scope.open()) {
        assertSame(mine, inner.keep(mine));
      }
      outer.close();
      assertFalse(mine.isClosed());
    }
  }

  @Test
  void scopesMayCloseOutOfOrder() {
    Scope outer = Scope.open();
    Scope middle = Scope.open();
    Scope inner = Scope.open();
    middle.close();
    Tensor ofInner = floats(1);
    Tensor kept = inner.keep(floats(2));
    inner.close();
    Tensor ofOuter = floats(3);
    assertEquals(List.of(true, false, false),
                 List.of(ofInner.isClosed(), kept.isClosed(), ofOuter.isClosed()));
    outer.close();
    assertTrue(kept.isClosed() && ofOuter.isClosed());
  }

  @Test
  void aScopeTakesOnlyItsThreadsTensorsButAnyThreadMayCloseIt() {
    Scope scope = Scope.open();
    Tensor own = floats(1);
    try (Tensor foreign = CompletableFuture.supplyAsync(() -> floats(2)).join()) {
      CompletableFuture.runAsync(scope::close).join();
      try (Tensor later = floats(3)) {
        scope.close();
        assertEquals(List.of(true, false, false),
                     List.of(own.isClosed(), foreign.isClosed(), later.isClosed()));
      }
    }
  }

  @Test
  void aFailingCallbackIsReportedAndLeavesNothingOpen() {
    List<Throwable> reported = new ArrayList<>();
    Error failure = new Error();
    Scope scope = Scope.open();
    Tensor before = floats(1);
    Tensor.wrapAddress(before.address(), DType.INT8, new long[] {1}, null, Device.CPU,
                       () -> { throw failure; });
    Tensor after = floats(2);
    Thread.currentThread().setUncaughtExceptionHandler((thread, thrown) -> reported.add(thrown));
    try {
      scope.close();
    } finally {
      Thread.currentThread().setUncaughtExceptionHandler(null);
    }
    assertEquals(List.of(failure), reported);
    assertTrue(before.isClosed() && after.isClosed());
  }

  @Test
  void aLongScopeLetsGoOfClosedTensors() throws InterruptedException {
    Scope scope = Scope.open();
    Tensor open = floats(1);
    WeakReference<Tensor> closed = new WeakReference<>(open.asReadOnly());
    closed.get().close();
    for (int view = 0; view < 1000; view++) open.asReadOnly().close();
    collectUntil(() -> closed.get() == null);
    scope.close();
    assertTrue(open.isClosed());
  }
}
