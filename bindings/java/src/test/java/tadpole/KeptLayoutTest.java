package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KeptLayoutTest extends Scoped {
  /** Checks the values against a plain run's, which must be in C order. */
  private static Tensor kept(String op, Map<String, ?> arguments, Tensor... inputs) {
    Tensor plain = Op.find(op).run(List.of(inputs), arguments).get(0);
    Tensor kept = Op.find(op).runKeepingLayout(List.of(inputs), arguments).get(0);
    assertTrue(plain.isContiguous());
    assertTensor(plain, kept);
    return kept;
  }

  private static void assertByColumns(Tensor matrix) {
    assertArrayEquals(new long[] {1, matrix.shape()[0]}, matrix.strides());
    assertFalse(matrix.isContiguous());
  }

  @Test
  void resultsFollowATransposedInput() {
    Tensor x = counting(8, 6).permute(1, 0);
    assertByColumns(kept("cast", Map.of("dtype", DType.FLOAT32), x));
    assertByColumns(kept("negative", Map.of(), x.slice(0, 5, -9, -2)));
    assertByColumns(kept("multiply", Map.of(), counting(6, 1), x));
    assertByColumns(kept("add", Map.of(), counting(8).broadcastTo(6, 8), x));
    assertByColumns(kept("pad", Map.of("mode", "reflect"), x, counting(2, 2)));
    assertByColumns(kept("slice", Map.of("begin", List.of(1, 2), "size", List.of(4, 3)), x));
  }

  @Test
  void otherResultsAreInCOrder() {
    Tensor x = counting(8, 6).permute(1, 0);
    assertTrue(kept("add", Map.of(), x, counting(6, 8)).isContiguous());
    assertTrue(kept("negative", Map.of(), x.narrow(0, 2, 1)).isContiguous());
    assertTrue(kept("negative", Map.of(), x.narrow(0, 0, 0)).isContiguous());
    assertTrue(kept("identity", Map.of(), x).isContiguous());
    assertTrue(kept("top_k", Map.of("k", 2, "mask", BitSet.valueOf(new long[] {0xB5})), x).isContiguous());
  }
}
