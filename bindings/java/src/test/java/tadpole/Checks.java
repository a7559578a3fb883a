package tadpole;

import static org.junit.jupiter.api.Assertions.*;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.function.Executable;
import tadpole.packaging.Programs;

/** Small tensors, and assertions about tensors and errors. */
final class Checks {
  private Checks() {}

  static Tensor floats(float... values) {
    return Tensor.of(values);
  }

  static Tensor longs(long... values) {
    return Tensor.of(values);
  }

  /** From a pattern such as {@code "101"}. */
  static Tensor mask(String pattern) {
    boolean[] values = new boolean[pattern.length()];
    for (int index = 0; index < values.length; index++) values[index] = pattern.charAt(index) == '1';
    return Tensor.of(values);
  }

  /** int32 0, 1, 2 and so on. */
  static Tensor counting(long... shape) {
    return Tensor.of(IntStream.range(0, (int) Layout.product(shape)).toArray()).reshape(shape);
  }

  static ByteBuffer direct(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  static byte[] bytesOf(Tensor tensor) {
    byte[] bytes = new byte[(int) tensor.size() * tensor.dtype().bytes()];
    tensor.copyTo(ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()));
    return bytes;
  }

  static void assertTensor(Tensor expected, Tensor actual) {
    assertEquals(expected.dtype(), actual.dtype());
    assertArrayEquals(expected.shape(), actual.shape(), "shape");
    assertArrayEquals(bytesOf(expected), bytesOf(actual),
                      () -> "expected " + expected + " but got " + actual);
  }

  static void assertTensors(List<Tensor> expected, List<Tensor> actual) {
    assertEquals(expected.size(), actual.size());
    for (int index = 0; index < expected.size(); index++)
      assertTensor(expected.get(index), actual.get(index));
  }

  static void assertFails(TadpoleException.Code code, String messagePart, Executable call) {
    TadpoleException error = assertThrows(TadpoleException.class, call);
    assertTrue(error.getMessage().contains(messagePart), error.getMessage());
    assertEquals(code, error.code(), error.getMessage());
  }

  static void assertInvalid(String messagePart, Executable call) {
    assertFails(TadpoleException.Code.INVALID_ARGUMENT, messagePart, call);
  }

  static void assertClosed(String what, Executable call) {
    assertEquals(what + " is closed", assertThrows(IllegalStateException.class, call).getMessage());
  }

  /** Outputs with a gap after each element. */
  static List<Tensor> stridedLike(List<Tensor> models) {
    return models.stream()
        .map(model -> {
          if (model.rank() == 0) return Tensor.zeros(model.dtype());
          long[] shape = model.shape();
          shape[model.rank() - 1] *= 2;
          return Tensor.zeros(model.dtype(), shape).slice(-1, 0, Long.MAX_VALUE, 2);
        })
        .toList();
  }

  /** Collects garbage until the condition holds. */
  static void collectUntil(BooleanSupplier condition) throws InterruptedException {
    for (int round = 0; round < 1000 && !condition.getAsBoolean(); round++) {
      System.gc();
      Thread.sleep(20);
    }
    assertTrue(condition.getAsBoolean());
  }

  /** Each task gets a thread of its own; the first failure is thrown. */
  static void runTogether(List<Callable<Object>> tasks) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(tasks.size());
    try {
      for (Future<Object> outcome : threads.invokeAll(tasks)) outcome.get();
    } finally {
      threads.shutdown();
    }
  }

  /** Runs the class's main method in a new JVM, which must succeed and print nothing. */
  static void assertPassesAlone(Class<?> program, String... options)
      throws IOException, InterruptedException {
    List<String> arguments = new ArrayList<>(List.of(options));
    arguments.addAll(List.of("-XX:ErrorFile=" + System.getProperty("java.io.tmpdir") + "/hs_err_%p.log",
                             "-cp", System.getProperty("java.class.path"), program.getName()));
    assertEquals("", Programs.outputOf(Programs.java(arguments).start()));
  }
}
