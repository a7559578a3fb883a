package tadpole.bench;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Consumer;
import tadpole.DType;
import tadpole.Ops;
import tadpole.Scope;
import tadpole.Tadpole;
import tadpole.Tensor;

/** Tadpole from Java, beside its C API and plain Java loops. */
public final class Benchmark {
  private static final Random RANDOM = new Random(1);
  private static final int SIDE = 2048;

  private Benchmark() {}

  /** Prints Markdown. */
  public static void main(String[] arguments) {
    System.out.printf("Java %s, %d threads, %s%n%n", Runtime.version(), Tadpole.threadLimit(),
                      Tadpole.simdTarget());
    try (Scope scope = Scope.open()) {
      smallWhere();
      System.out.println(
          "| Work | From Java, ms | From Java / from C | Java loop / Tadpole | The same, with the loop on one thread |");
      System.out.println("| --- | ---: | ---: | ---: | ---: |");
      where();
      nonzero();
      topK();
    }
  }

  private static void smallWhere() {
    Tensor mask = maskOf(randomMask(8), 1, 8);
    Tensor x = Tensor.of(randomFloats(8), 1, 8), y = Tensor.of(randomFloats(8), 1, 8);
    Tensor out = Tensor.zeros(DType.FLOAT32, 1, 8);
    Race race = new Race(Race.runner(() -> Ops.whereInto(out, mask, x, y)),
                         CApi.runner("where", List.of(mask, x, y), List.of(out)));
    System.out.printf(Locale.ROOT,
                      "`where` on 8 elements into a reused output: %.0f ns from Java, %.0f ns from C%n%n",
                      race.nanos(0), race.nanos(1));
  }

  private static void where() {
    byte[] truths = randomMask(SIDE * SIDE);
    float[] xs = randomFloats(truths.length), ys = randomFloats(truths.length),
            expected = new float[truths.length];
    Tensor mask = maskOf(truths, SIDE, SIDE), x = Tensor.of(xs, SIDE, SIDE), y = Tensor.of(ys, SIDE, SIDE);
    Tensor out = Tensor.zeros(DType.FLOAT32, SIDE, SIDE);
    Race race = race(()
                         -> Ops.whereInto(out, mask, x, y),
                     CApi.runner("where", List.of(mask, x, y), List.of(out)),
                     loops -> loops.where(truths, xs, ys, expected));
    report("`where`, [2048,2048]", race, Arrays.equals(out.toFloatArray(), expected));
  }

  private static void nonzero() {
    byte[] truths = randomMask(SIDE * SIDE);
    Tensor mask = maskOf(truths, SIDE, SIDE);
    long[][] expected = new long[1][];
    Race race = race(()
                         -> Ops.nonzero(mask).close(),
                     CApi.runner("nonzero", List.of(mask), List.of()),
                     loops -> expected[0] = loops.nonzero(truths, SIDE));
    report("`nonzero`, [2048,2048]", race, Arrays.equals(Ops.nonzero(mask).toLongArray(), expected[0]));
  }

  private static void topK() {
    int rows = 32, columns = 128_256, k = 50;
    float[] logits = randomFloats(rows * columns), expectedValues = new float[rows * k];
    long[] expectedIndices = new long[rows * k];
    Tensor x = Tensor.of(logits, rows, columns);
    Tensor values = Tensor.zeros(DType.FLOAT32, rows, k), indices = Tensor.zeros(DType.INT64, rows, k);
    Race race = race(()
                         -> Ops.topKInto(values, indices, x, k),
                     CApi.runner("top_k", List.of(x), List.of(values, indices), k),
                     loops -> loops.topK(logits, columns, k, expectedValues, expectedIndices));
    report("`top_k`, [32,128256], k=50", race,
           Arrays.equals(values.toFloatArray(), expectedValues)
               && Arrays.equals(indices.toLongArray(), expectedIndices));
  }

  private static Race race(Runnable fromJava, Race.Runner fromC, Consumer<PlainLoops> loop) {
    PlainLoops parallel = new PlainLoops(Tadpole.threadLimit()), serial = new PlainLoops(1);
    return new Race(Race.runner(fromJava), fromC, Race.runner(() -> loop.accept(parallel)),
                    Race.runner(() -> loop.accept(serial)));
  }

  private static void report(String work, Race race, boolean resultsAgree) {
    if (!resultsAgree) throw new AssertionError(work + ": Tadpole and the Java loop disagree");
    System.out.printf(Locale.ROOT, "| %s | %.3f | %.3f | %.2f | %.2f |%n", work, race.nanos(0) / 1e6,
                      race.ratio(0, 1), race.ratio(2, 0), race.ratio(3, 0));
  }

  private static Tensor maskOf(byte[] truths, long... shape) {
    return Tensor.of(truths, shape).reinterpret(DType.BOOL);
  }

  private static byte[] randomMask(int count) {
    byte[] mask = new byte[count];
    for (int i = 0; i < count; i++) mask[i] = (byte) RANDOM.nextInt(2);
    return mask;
  }

  private static float[] randomFloats(int count) {
    float[] values = new float[count];
    for (int i = 0; i < count; i++) values[i] = (float) RANDOM.nextGaussian();
    return values;
  }
}
