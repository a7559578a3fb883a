package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OpsTest extends Scoped {
  @Test
  void findsOpsByNameSynonymAndHash() {
    assertEquals("gather", Op.find("take").name());
    assertEquals(Op.find("gather"), Op.find("index_select"));
    assertEquals(Op.find("gather").hashCode(), Op.find("index_select").hashCode());
    assertNotEquals(Op.find("where"), Op.find("Where"));
    assertEquals("select", Op.find(7831589806115581057L).toString());
    assertTensors(List.of(floats(9), longs(1)), Op.find("top_k").run(floats(3, 9, 4)));
  }

  @Test
  void argumentsByNameTakeAnyBoxedKind() {
    Op reshape = Op.find("reshape");
    for (Object shape :
         List.of(new int[] {3, 2}, new long[] {3, 2}, List.of(3, 2L), List.of((byte) 3, (short) 2))) {
      assertTensor(counting(3, 2), reshape.run(List.of(counting(6)), Map.of("shape", shape)).get(0));
    }
    for (Object on : List.of(3, 3L, 3f, 3.0)) {
      assertTensor(floats(0, 3).reshape(1, 2),
                   Op.find("onehot").run(List.of(longs(1)), Map.of("depth", 2, "on", on)).get(0));
    }
    assertInvalid("argument 'shape' is a String",
                  () -> reshape.run(List.of(counting(6)), Map.of("shape", "6")));
    assertInvalid("'shap'", () -> reshape.run(List.of(counting(6)), Map.of("shap", List.of(6))));
    assertInvalid("'k'", () -> Op.find("top_k").run(List.of(counting(6)), Map.of("k", 1.5)));
  }

  @Test
  void listsOfUnequalLengthsAreRefused() {
    assertInvalid("argument 'size' has 3 values, but 'begin' has 1",
                  () -> Ops.slice(counting(2, 2), new long[] {0}, new long[] {0, 1, 1}));
  }

  @Test
  void anOutputMayBeAnInput() {
    Tensor x = floats(1, 2, 3);
    Ops.scatterAddInto(x, x, longs(2, 2), floats(10, 20));
    Ops.identityInto(x, x.slice(0, -1, Long.MIN_VALUE, -1));
    assertTensor(floats(33, 2, 1), x);
  }

  @Test
  void aRecordOfResultsClosesEach() {
    Ops.TopK best = Ops.topK(floats(1, 2), 1);
    best.close();
    assertTrue(best.values().isClosed() && best.indices().isClosed());
  }

  @Test
  void aNumberAfterTheIndicesOfGatherIsAnAxis() {
    assertInvalid("axis", () -> Ops.gather(floats(1, 2), longs(0), -7));
  }

  @Test
  void optionsAreImmutableAndSkipInputs() {
    Ops.OnehotOptions plain = new Ops.OnehotOptions();
    assertTensor(floats(7, 1).reshape(1, 2), Ops.onehot(longs(1), 2, plain.off(floats(7))));
    assertTensor(floats(0, 1).reshape(1, 2), Ops.onehot(longs(1), 2, plain));
    assertThrows(NullPointerException.class, () -> plain.off(null));
    Tensor closed = floats(7);
    closed.close();
    assertClosed("input 'off'", () -> Ops.onehot(longs(1), 2, plain.off(closed)));
  }

  @Test
  void inputsGoByNameOrAreSkipped() {
    Op onehot = Op.find("onehot");
    List<Tensor> expected = List.of(floats(7, 1).reshape(1, 2));
    assertTensors(expected, onehot.run(List.of(longs(1)), Map.of("depth", 2, "off", floats(7))));
    assertInvalid("unknown input 'of'", () -> onehot.run(List.of(longs(1)), Map.of("of", floats(7))));
    assertInvalid("given twice", () -> onehot.run(List.of(longs(1)), Map.of("indices", longs(1))));
    try (GraphBuilder builder = new GraphBuilder().input("i", DType.INT64, 1).constant("c", floats(7));
         Graph graph =
             builder.node("onehot", List.of("i", "", "", "c"), List.of("skipped"), Map.of("depth", 2))
                 .node("onehot", List.of("i"), Map.of("off", "c"), List.of("named"), Map.of("depth", 2))
                 .output("skipped")
                 .output("named")
                 .build()) {
      assertTensors(List.of(expected.get(0), expected.get(0)), graph.run(longs(1)));
    }
  }

  @Test
  void aChoiceIsAnEnumAWordOrANumber() {
    Tensor x = floats(1, 2, 3);
    Tensor paddings = longs(1, 0).reshape(1, 2);
    List<Tensor> expected = List.of(floats(2, 1, 2, 3));
    for (Object mode : List.of(Ops.PadMode.REFLECT, "reflect", 1)) {
      assertTensors(expected, Op.find("pad").run(List.of(x, paddings), Map.of("mode", mode)));
      try (GraphBuilder builder = new GraphBuilder().input("x", DType.FLOAT32, 3).constant("p", paddings);
           Graph graph = builder.node("pad", List.of("x", "p"), List.of("y"), Map.of("mode", mode))
                             .output("y")
                             .build()) {
        assertTensors(expected, graph.run(x));
        assertInvalid("is a tensor",
                      () -> builder.node("pad", List.of("x"), List.of("z"), Map.of("paddings", paddings)));
      }
    }
    for (Object mode : List.of(Ops.ScatterReduction.values()[1], "mirror"))
      assertInvalid("expected a PadMode, or one of constant, reflect",
                    () -> Op.find("pad").run(List.of(x, paddings), Map.of("mode", mode)));
  }

  @Test
  void aListTakesInputsUpToTheLimit() {
    assertTensor(floats(1, 2, 3), Ops.concat(floats(1), floats(2, 3)));
    for (int count : new int[] {17, 65_536}) {
      Tensor whole = counting(count);
      List<Tensor> parts =
          IntStream.range(0, count).mapToObj(index -> whole.slice(0, index, index + 1)).toList();
      assertTensor(whole, Ops.concat(parts));
      assertTensors(List.of(whole), Op.find("concat").run(parts, Map.of()));
      assertTensors(List.of(whole), Op.find("concat").run(List.of(), Map.of("inputs", parts)));
    }
    assertInvalid("65537", () -> Ops.concat(Collections.nCopies(65_537, floats(1))));
    assertInvalid("got 0", Ops::concat);
  }

  @Test
  void everyMaskMayBeAnArrayOfIntegers() {
    Tensor x = floats(9, 8, 7);
    for (Tensor mask : List.of(Tensor.of(new byte[] {0, -2, 0}), Tensor.of(new short[] {0, 256, 0}),
                               Tensor.of(new int[] {0, 1, 0}), longs(0, 1L << 40, 0))) {
      assertTensor(floats(0, 8, 0), Ops.where(mask, x, 0));
      assertTensor(floats(8), Ops.booleanMask(x, mask));
      assertTensor(longs(1, -1), Ops.topK(x, new Ops.TopKOptions().k(2).mask(mask)).indices());
      assertArrayEquals(
          new int[] {1, -1},
          Ops.matmulTopK(floats(1).reshape(1, 1), x.reshape(3, 1), mask, 2).indices().toIntArray());
    }
  }
}
