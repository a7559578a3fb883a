package tadpole.packaging;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import tadpole.Op;
import tadpole.Ops;
import tadpole.Tadpole;
import tadpole.Tensor;

/**
 * A program that uses the threads, a product, C++ exceptions and a user's op, so every library in the JAR.
 */
public final class Probe implements Callable<String> {
  static final String RESULT = "256.0 1.0 refused\n";

  /**
   * The argument is a number of class loaders to run in at once, or "twice" to print two failures to load.
   */
  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("twice")) {
      printFailure();
      printFailure();
      return;
    }
    List<Callable<?>> probes = new ArrayList<>();
    for (int i = 0; i < Integer.parseInt(arguments[0]); ++i) probes.add(inNewClassLoader());
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<?>> results = probes.stream().<Future<?>>map(threads::submit).toList();
    threads.shutdown();
    for (Future<?> result : results) System.out.print(result.get());
  }

  private static Callable<?> inNewClassLoader() throws ReflectiveOperationException {
    URL[] path = {location(Tadpole.class), location(Probe.class)};
    Class<?> probe = new URLClassLoader(path, null).loadClass(Probe.class.getName());
    return (Callable<?>) probe.getConstructor().newInstance();
  }

  private static URL location(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }

  private static void printFailure() {
    try {
      System.out.println("loaded " + Tadpole.version());
    } catch (LinkageError error) {
      System.out.println(error + ", caused by " + error.getCause());
    }
  }

  @Override
  public String call() {
    // This marks in the dynamic linker's log that the loader has deleted its directory.
    Tadpole.version();
    java.lang.management.ManagementFactory.getRuntimeMXBean().getUptime();

    float[] ones = new float[256 * 256];
    Arrays.fill(ones, 1);
    try (Tensor x = Tensor.of(ones, 256, 256); Tensor product = Ops.matmul(x, x)) {
      String outcome = "accepted";
      try {
        Ops.topK(x, 257);
      } catch (RuntimeException error) {
        outcome = error.getMessage().contains("257") ? "refused" : error.toString();
      }
      Tadpole.loadOps(Path.of(System.getProperty("tadpole.test.ops")));
      return product.toFloatArray()[ones.length - 1] + " "
          + Op.find("clip").run(product).get(0).getDouble(0, 0) + " " + outcome + "\n";
    }
  }
}
