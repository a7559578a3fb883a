import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tadpole.Graph;
import tadpole.Scope;
import tadpole.Tadpole;
import tadpole.Tensor;

/**
 * Runs the graph that generate_text.py stored on the steps that it recorded, and expects the same results.
 */
@SuppressWarnings("try")
class Replay {
  static final List<Integer> BATCH_SIZES = List.of(1, 5, 16, 100);
  static final List<Integer> THREAD_LIMITS = List.of(1, 2, 4);

  public static void main(String[] arguments) {
    Path recording = Path.of(arguments[1]);
    try (Scope scope = Scope.open(); Graph step = Graph.load(Path.of(arguments[0]))) {
      Map<String, Tensor> steps = new HashMap<>();
      for (Graph.Input input : step.inputs())
        steps.put(input.name(), Tensor.loadNpz(recording, input.name()));
      for (String output : step.outputNames()) steps.put(output, Tensor.loadNpz(recording, output));

      long count = steps.get("tokens").size();
      for (int threads : THREAD_LIMITS) {
        Tadpole.setThreadLimit(threads);
        for (int size : BATCH_SIZES) {
          for (long first = 0; first < count; first += size) {
            if (!agrees(step, steps, first, first + size)) {
              throw new IllegalStateException("the results differ in batches of " + size + " on " + threads
                                              + " threads");
            }
          }
        }
      }
      System.out.printf("Java: the same %d tokens and logprobs at batch sizes %s and thread limits %s.%n",
                        count, BATCH_SIZES, THREAD_LIMITS);
    }
  }

  static boolean agrees(Graph step, Map<String, Tensor> steps, long first, long end) {
    try (Scope scope = Scope.open()) {
      Map<String, Tensor> batch = new HashMap<>();
      steps.forEach((name, rows) -> batch.put(name, rows.slice(0, first, end)));
      long[] tokens = batch.remove("tokens").toLongArray();
      float[] logprobs = batch.remove("logprobs").toFloatArray();

      Map<String, Tensor> outputs = step.run(batch);
      return Arrays.equals(outputs.get("tokens").toLongArray(), tokens)
          && Arrays.equals(outputs.get("logprobs").toFloatArray(), logprobs);
    }
  }
}
