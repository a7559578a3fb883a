package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Native code that overruns its stack ends the JVM. */
class StackTest {
  @Test
  void aCallNearTheEndOfTheStackWorksOrThrows() throws Exception {
    assertPassesAlone(DeepCalls.class, "-Dtadpole.test.cases=" + System.getProperty("tadpole.test.cases"));
  }

  static final class DeepCalls {
    public static void main(String[] arguments) throws Exception {
      for (Runnable call : calls()) {
        call.run(); // a class whose first use overflows the stack stays broken
        FutureTask<Boolean> task = new FutureTask<>(() -> descend(call, 0));
        new Thread(null, task, "small stack", 288 << 10).start();
        assertTrue(task.get());
      }
    }

    /** Recurses until the stack is full, then tries the call every few frames on the way back. */
    private static boolean descend(Runnable call, int depth) {
      try {
        if (descend(call, depth + 1)) return true;
        if (depth % 16 != 0) return false;
        call.run();
        return true;
      } catch (StackOverflowError tooDeep) {
        return false;
      }
    }

    static List<Runnable> calls() {
      List<Runnable> calls = new ArrayList<>();
      for (OpCase call : OpCase.few()) calls.add(call::runByName);
      for (DType type : List.of(DType.FLOAT16, DType.FLOAT32, DType.FLOAT64)) {
        Tensor square = Ops.cast(counting(160, 160), type);
        Tensor flat = square.reshape(-1);
        Tensor indices = counting(160);
        for (Tensor x : List.of(square, square.permute())) {
          calls.addAll(List.of(()
                                   -> Ops.matmul(x, square),
                               ()
                                   -> Ops.matmul(x, x.at(0, 0)),
                               ()
                                   -> Ops.matmulTopK(x, square, 9),
                               ()
                                   -> Ops.topK(x, 100),
                               ()
                                   -> Ops.argmax(x, 0),
                               ()
                                   -> Ops.hardmax(x, 0),
                               ()
                                   -> Ops.nonzero(x),
                               ()
                                   -> Ops.where(Ops.greater(x, indices), x, indices),
                               ()
                                   -> Ops.booleanMask(x, Ops.greater(x, 9)),
                               ()
                                   -> Ops.scatterAdd(x, indices, square, 1),
                               () -> Ops.gather(x, indices, 1), x::copy, x::toString));
        }
        calls.addAll(List.of(() -> Ops.topK(flat, 10), () -> Ops.topK(flat, 20_000)));
      }
      // The hungriest: scatters that are large enough for threads.
      Tensor places = counting(600);
      for (DType type : List.of(DType.FLOAT16, DType.FLOAT64)) {
        Tensor x = Tensor.zeros(type, 600, 600);
        calls.add(() -> Ops.scatterElements(x, places.broadcastTo(600, 600), x, 1, 1));
        calls.add(() -> Ops.scatterAdd(x, places, x));
      }
      calls.add(() -> Ops.concat(Collections.nCopies(65_536, places.slice(0, 0, 1))).close());
      Graph graph = GraphTest.bestTwo();
      byte[] file = graph.toBytes();
      Tensor rows = counting(1000, 3);
      String deepest = "{\"constants\": {\"c\": {\"type\": \"int8\", \"value\": "
          + "[".repeat(32) + 1 + "]".repeat(32) + "}}, \"outputs\": [\"c\"]}";
      calls.addAll(List.of(()
                               -> graph.run(rows),
                           graph::describe,
                           ()
                               -> Graph.fromBytes(file).close(),
                           () -> Graph.fromJson(deepest).close(), DeepCalls::parseTooDeep));
      return calls;
    }

    private static void parseTooDeep() {
      try {
        Graph.fromJson("{\"nodes\": "
                       + "[".repeat(10_000));
        fail("it loaded");
      } catch (TadpoleException refused) {
        assertNotEquals(TadpoleException.Code.INTERNAL, refused.code());
      }
    }
  }
}
