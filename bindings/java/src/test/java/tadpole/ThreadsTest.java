package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;
import tadpole.TadpoleException.Code;

class ThreadsTest extends Scoped {
  /** Two threads repeat the call until it is refused, while two more close what it uses. */
  private static void closeDuring(AutoCloseable used, Runnable call) throws Exception {
    CountDownLatch running = new CountDownLatch(2);
    Callable<Object> caller = () -> assertThrows(IllegalStateException.class, () -> {
      while (true) {
        running.countDown();
        call.run();
      }
    });
    Callable<Object> closer = () -> {
      running.await();
      used.close();
      return null;
    };
    runTogether(List.of(caller, caller, closer, closer));
  }

  @Test
  void memoryLastsUntilTheCallsThatUseItHaveEnded() throws Exception {
    for (int round = 0; round < 50; round++) {
      // Its release wipes it, which a call still under way would see.
      try (Tensor memory = Tensor.scalar(DType.INT32, 1).broadcastTo(1 << 18).copy()) {
        Tensor x = Tensor.wrapAddress(memory.address(), DType.INT32, memory.shape(), null, Device.CPU,
                                      () -> memory.at(0, -1).copyFrom(counting(1).at(0, 0)));
        closeDuring(x, round % 2 == 0 ? () -> assertEquals(1, x.toIntArray()[(1 << 18) - 1]) : () -> {
          try (Tensor smallest = Ops.argmin(x)) {
            assertEquals(0, smallest.getLong());
          }
        });
        assertEquals(0, memory.getLong(-1));
      }
    }
  }

  @Test
  void anOutputMayBeClosedWhileItIsWritten() throws Exception {
    // So large that closing unmaps it.
    Tensor ones = Tensor.scalar(DType.INT8, 1).broadcastTo(40 << 20);
    for (int round = 0; round < 4; round++) {
      Tensor out = ones.copy();
      closeDuring(out, () -> Ops.addInto(out, ones, 1));
    }
  }

  @Test
  void aGraphOrBuilderMayBeClosedWhileInUse() throws Exception {
    Tensor x = counting(10_000, 3);
    for (int round = 0; round < 30; round++) {
      Graph graph = GraphTest.bestTwo();
      closeDuring(graph, () -> {
        List<Tensor> outputs = graph.run(x);
        assertEquals(30_009, outputs.get(0).getLong(-1, 0));
        outputs.forEach(Tensor::close);
      });
      GraphBuilder builder = new GraphBuilder().constant("x", x).output("x");
      closeDuring(builder, () -> builder.build().close());
    }
  }

  @Test
  void aMillionMixedCallsOnSixteenThreadsLeakNothing() throws Exception {
    // A heap of one size, all resident, leaves only native memory to grow.
    assertPassesAlone(MixedCalls.class, "-Xms16m", "-Xmx16m", "-XX:+AlwaysPreTouch");
  }

  static final class MixedCalls {
    private static final int THREADS = 16;
    private static final Op GATHER = Op.find("gather");

    public static void main(String[] arguments) throws Exception {
      long bytes = Tadpole.nativeBytes();
      // The first generations of threads grow malloc's arenas.
      for (int generation = 0; generation < 3; generation++) run(50_000);
      long resident = residentKilobytes();
      run(500_000); // a round is over two calls on average
      assertEquals(bytes, Tadpole.nativeBytes());
      // A lost error or result would be tens of thousands of blocks, of 64 bytes or more.
      long growth = residentKilobytes() - resident;
      assertTrue(growth < 1200, "the process grew by " + growth + " KB");
    }

    private static long residentKilobytes() throws IOException {
      return Files.readAllLines(Path.of("/proc/self/status"))
          .stream()
          .filter(line -> line.startsWith("RssAnon:"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
          .findFirst()
          .orElseThrow();
    }

    private static void run(int rounds) throws Exception {
      try (Graph graph = GraphTest.bestTwo(); Tensor shared = Tensor.of(new int[] {0, 10, 20, 30})) {
        runTogether(Collections.nCopies(THREADS, Executors.callable(() -> {
          for (int round = 0; round < rounds / THREADS; round++) {
            Scope scope = Scope.open();
            callAny(round, graph, shared);
            scope.close();
          }
        })));
      }
    }

    private static void callAny(int value, Graph graph, Tensor shared) {
      List<Runnable> good = List.of(
          ()
              -> assertArrayEquals(new int[] {value, value, 20, 30},
                                   Ops.where(Ops.greater(shared, 15), shared, value).toIntArray()),
          ()
              -> assertEquals(
                  value % 4 * 10,
                  GATHER.run(List.of(shared, longs(value % 4)), Map.of("axis", 0)).get(0).toIntArray()[0]),
          ()
              -> assertArrayEquals(new long[] {1, 2},
                                   Ops.topK(floats(-2, value, -1), 2).indices().toLongArray()),
          ()
              -> assertArrayEquals(new int[] {value + 10, 9},
                                   graph.run(Tensor.of(new int[] {-1, value, -2}, 1, 3)).get(0).toIntArray()),
          ()
              -> assertEquals(30 + value, addInPlace(shared.copy(), value).getLong(3)),
          () -> assertEquals("int32 [4]\n[ 0, 10, 20, 30]", shared.toString()));
      List<Runnable> bad =
          List.of(()
                      -> assertFails(Code.INDEX_OUT_OF_RANGE, " " + (value + 4),
                                     () -> Ops.gather(shared, longs(value + 4))),
                  ()
                      -> assertInvalid("[3]", () -> Ops.addInto(shared, shared, shared.slice(0, 0, 3))),
                  ()
                      -> assertInvalid("'x'", () -> graph.run(shared)),
                  ()
                      -> assertClosed("gather: input 'indices'",
                                      () -> Ops.gather(shared, closed(Ops.nonzero(shared)))));
      List<Runnable> calls = ThreadLocalRandom.current().nextInt(8) == 0 ? bad : good;
      calls.get(ThreadLocalRandom.current().nextInt(calls.size())).run();
    }

    private static Tensor addInPlace(Tensor tensor, int value) {
      Ops.addInto(tensor, tensor, value);
      return tensor;
    }

    private static Tensor closed(Tensor tensor) {
      tensor.close();
      return tensor;
    }
  }
}
