package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static tadpole.Checks.*;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What happens to tensors and graphs that nobody closes. */
class SafetyNetTest {
  private static final long MEGABYTE = 1 << 20;

  @TempDir Path directory;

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

  private static long collections() {
    return ManagementFactory.getGarbageCollectorMXBeans()
        .stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionCount)
        .sum();
  }

  private static void assertHoldsUnder(long megabytes) {
    long held = Tadpole.nativeBytes() / MEGABYTE;
    assertTrue(held < megabytes, held + " MB are held");
  }

  private static void assertPeakResidentUnder(long megabytes) throws Exception {
    String peak = Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1");
    assertTrue(Long.parseLong(peak) < 1024 * megabytes, peak + " KB were resident");
  }

  @Test
  void manyThreadsWaitForTheNet() throws Exception {
    assertPassesAlone(ForgetfulThreads.class, "-Xmx256m");
  }

  static final class ForgetfulThreads {
    public static void main(String[] arguments) throws Exception {
      Callable<Object> forget = () -> {
        for (int made = 0; made < 24; made++) {
          Tensor.zeros(DType.INT8, 4 * MEGABYTE);
          assertHoldsUnder(2 * 256 + 32);
        }
        return null;
      };
      runTogether(Collections.nCopies(32, forget));
      assertPeakResidentUnder(1024);
      collectUntil(() -> Tadpole.nativeBytes() == 0);
    }
  }

  @Test
  void graphsAndBuildersCount() throws Exception {
    assertPassesAlone(ForgottenGraphs.class, "-Xmx64m");
  }

  static final class ForgottenGraphs {
    public static void main(String[] arguments) throws Exception {
      byte[] file;
      try (Tensor constant = Tensor.zeros(DType.INT8, 4 * MEGABYTE);
           GraphBuilder builder = new GraphBuilder();
           Graph graph = builder.constant("c", constant).output("c").build()) {
        file = graph.toBytes();
        for (int made = 0; made < 50; made++) {
          new GraphBuilder().constant("c", constant);
          assertHoldsUnder(128);
        }
      }
      for (int made = 0; made < 500; made++) {
        Graph.fromBytes(file);
        assertTrue(Tadpole.nativeBytes() > 4 * MEGABYTE);
        assertHoldsUnder(128);
      }
      assertPeakResidentUnder(400);
      collectUntil(() -> Tadpole.nativeBytes() == 0);

      try (GraphBuilder builder = new GraphBuilder().input("0", DType.FLOAT32, 1).output("5000")) {
        for (int node = 0; node < 5000; node++)
          builder.node("add", List.of("" + node, "0"), List.of("" + (node + 1)), Map.of());
        long ofBuilder = Tadpole.nativeBytes();
        assertTrue(ofBuilder > MEGABYTE);
        try (Graph graph = builder.build()) {
          assertTrue(Tadpole.nativeBytes() > ofBuilder + MEGABYTE);
        }
      }
      assertEquals(0, Tadpole.nativeBytes());
    }
  }

  @Test
  void liveMemoryPassesTheLimitWithFewCollections() throws Exception {
    assertPassesAlone(Tidy.class, "-Xmx32m");
  }

  static final class Tidy {
    public static void main(String[] arguments) {
      try (Tensor held = Tensor.zeros(DType.INT8, 100 * MEGABYTE)) {
        long before = collections();
        for (int round = 0; round < 20; round++) {
          try (Scope scope = Scope.open()) {
            for (int made = 0; made < 25; made++) held.narrow(0, 0, 4 * MEGABYTE).copy();
          }
        }
        assertTrue(collections() - before < 10);
      }
    }
  }

  @Test
  void memoryThatWasOnceLiveDoesNotLoosenTheNet() throws Exception {
    assertPassesAlone(TidyThenForgetful.class, "-Xmx32m");
  }

  static final class TidyThenForgetful {
    public static void main(String[] arguments) {
      try (Scope scope = Scope.open()) {
        for (int made = 0; made < 60; made++) Tensor.zeros(DType.INT8, 4 * MEGABYTE);
      }
      for (int made = 0; made < 100; made++) {
        Tensor.zeros(DType.INT8, 4 * MEGABYTE);
        assertHoldsUnder(64);
      }
    }
  }

  private String smallFileProperty() {
    try (Tensor tensor = longs(7)) {
      tensor.saveNpy(directory.resolve("small.npy"));
    }
    return "-Dfile=" + directory.resolve("small.npy");
  }

  @Test
  void forgottenMappingsCountByTheirNumber() throws Exception {
    assertPassesAlone(ForgottenMappings.class, smallFileProperty(), "-Xmx1g", "-Xmn512m");
  }

  static final class ForgottenMappings {
    public static void main(String[] arguments) throws Exception {
      Path file = Path.of(System.getProperty("file"));
      for (int made = 0; made < 70_000; made++) {
        Tensor.loadNpy(file);
        assertTrue(Native.mappings() >= 1 && Native.mappings() <= 4096);
      }
      collectUntil(() -> Tadpole.nativeBytes() == 0);
    }
  }

  @Test
  void withoutExplicitCollectionsOnlyARealShortageThrows() throws Exception {
    assertPassesAlone(Uncollected.class, "-Xmx32m", "-XX:+DisableExplicitGC");
  }

  static final class Uncollected {
    public static void main(String[] arguments) {
      for (int made = 0; made < 50; made++) Tensor.zeros(DType.INT8, 4 * MEGABYTE);
      assertFails(TadpoleException.Code.OUT_OF_MEMORY, "-XX:+DisableExplicitGC",
                  () -> Tensor.zeros(DType.INT8, 1L << 58));
    }
  }

  @Test
  void theLastMappingsAreLeftToTheJvm() throws Exception {
    assumeTrue(SystemRoom.mappings() < 300_000, "vm.max_map_count is too high to reach quickly");
    assertPassesAlone(TooManyMappings.class, smallFileProperty(), "-Xmx1g", "-XX:+DisableExplicitGC");
  }

  static final class TooManyMappings {
    public static void main(String[] arguments) {
      Path file = Path.of(System.getProperty("file"));
      long room = SystemRoom.mappings();
      List<Tensor> held = new ArrayList<>();
      assertFails(TadpoleException.Code.OUT_OF_MEMORY, "-XX:+DisableExplicitGC", () -> {
        while (true) held.add(Tensor.loadNpy(file));
      });
      assertEquals(room, held.size(), 200);
      held.forEach(Tensor::close);
      assertEquals(7, Tensor.loadNpy(file).getLong(0));
    }
  }
}
