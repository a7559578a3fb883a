package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** What happens to tensors that nobody closes. */
class SafetyNetTest {
  private static final long MEGABYTE = 1 << 20;

  @Test
  void forgottenMemoryIsReleasedOnceItsLastViewIsGone() throws InterruptedException {
    AtomicInteger releases = new AtomicInteger();
    AtomicInteger sentinel = new AtomicInteger();
    try (Tensor owner = longs(5, 6)) {
      Tensor view = Tensor
                        .wrapAddress(owner.address(), DType.INT64, owner.shape(), null, Device.CPU,
                                     releases::incrementAndGet)
                        .at(0, 1);
      Tensor.wrapAddress(owner.address(), DType.INT64, owner.shape(), null, Device.CPU,
                         sentinel::incrementAndGet);
      collectUntil(() -> sentinel.get() == 1);
      assertEquals(0, releases.get());
      assertEquals(6, view.getLong());
      view.close();
      collectUntil(() -> releases.get() == 1);
    }
  }

  @Test
  void aSmallHeapBoundsForgottenGigabytes() throws Exception {
    assertPassesAlone(Forgetful.class, "-Xmx32m");
  }

  private static long collections() {
    return ManagementFactory.getGarbageCollectorMXBeans()
        .stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionCount)
        .sum();
  }

  static final class Forgetful {
    public static void main(String[] arguments) throws InterruptedException {
      for (int made = 0; made < 1024; made++) {
        Tensor.zeros(DType.INT8, 4 * MEGABYTE);
        assertTrue(Tadpole.nativeBytes() < 600 * MEGABYTE, "forgotten tensors pile up");
      }
      collectUntil(() -> Tadpole.nativeBytes() == 0);

      // A program that holds more than the heap's size, and closes the rest, is not made to collect each
      // time.
      try (Tensor held = Tensor.zeros(DType.INT8, 100 * MEGABYTE)) {
        long before = collections();
        for (int made = 0; made < 200; made++) held.slice(0, 0, MEGABYTE).copy().close();
        assertTrue(collections() - before < 10);
      }
    }
  }
}
