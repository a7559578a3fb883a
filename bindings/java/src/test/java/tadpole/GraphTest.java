package tadpole;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GraphTest extends Scoped {
  /** The best two of each row, once 10 is added. */
  static Graph bestTwo() {
    try (GraphBuilder builder = new GraphBuilder(); Tensor ten = Tensor.scalar(DType.INT32, 10)) {
      return builder.input("x", DType.INT32, "n", 3)
          .constant("ten", ten)
          .node("top_k", List.of("raised"), List.of("values", "indices"), Map.of("k", 2))
          .node("add", List.of("x", "ten"), List.of("raised"))
          .output("values")
          .output("indices")
          .build();
    }
  }

  private static void assertIsBestTwo(Graph graph) {
    try (graph) {
      assertEquals(List.of(new Graph.Input("x", DType.INT32, List.of("n", 3L))), graph.inputs());
      assertEquals(List.of("values", "indices"), graph.outputNames());
      assertTensors(List.of(Tensor.of(new int[] {12, 11, 15, 14}, 2, 2), longs(2, 1, 2, 1).reshape(2, 2)),
                    graph.run(counting(2, 3)));
    }
  }

  private static byte[] serialized(Graph graph) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (graph; ObjectOutputStream stream = new ObjectOutputStream(bytes)) {
      stream.writeObject(graph);
    }
    return bytes.toByteArray();
  }

  private static Graph deserialized(byte[] bytes) throws IOException, ClassNotFoundException {
    return (Graph) new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject();
  }

  @Test
  void survivesEveryStoredForm(@TempDir Path directory) throws Exception {
    Path file = directory.resolve("best.tpg");
    Graph built = bestTwo();
    built.save(file);
    byte[] bytes = built.toBytes();
    assertArrayEquals(bytes, Files.readAllBytes(file));
    Graph copied = Graph.fromBytes(bytes);
    Arrays.fill(bytes, (byte) 0);
    for (Graph graph : List.of(built, copied, Graph.load(file), deserialized(serialized(bestTwo()))))
      assertIsBestTwo(graph);
  }

  @Test
  void loadsJsonAndRunsByName(@TempDir Path directory) throws IOException {
    String json =
        ("{'inputs': {'\u00e4': {'type': 'float32', 'shape': [1]}, 'b': {'type': 'float32', 'shape': []}},"
         + "'nodes': [{'op': 'subtract', 'inputs': ['\u00e4', 'b'], 'outputs': ['\ud83d\udc38']}], 'outputs': ['\ud83d\udc38', 'b']}")
            .replace('\'', '"');
    Tensor two = Tensor.scalar(DType.FLOAT32, 2);
    for (Graph graph :
         List.of(Graph.fromJson(json), Graph.load(Files.writeString(directory.resolve("g.json"), json)))) {
      Map<String, Tensor> outputs = graph.run(Map.of("b", two, "\u00e4", floats(5)));
      assertInvalid("got inputs [b]; expected [\u00e4, b]", () -> graph.run(Map.of("b", two)));
      assertInvalid("expected [\u00e4, b]", () -> graph.run(Map.of("b", two, "\u00e4", floats(5), "c", two)));
      graph.close();
      assertEquals(List.of("\ud83d\udc38", "b"), List.copyOf(outputs.keySet()));
      assertTensors(List.of(floats(3), two), List.copyOf(outputs.values()));
    }
  }

  @Test
  void describesItselfUntilItIsClosed() {
    Graph graph = bestTwo();
    assertTrue(graph.describe().contains("top_k"));
    assertTrue(graph.toDot().startsWith("digraph"));
    graph.close();
    graph.close();
    assertEquals("graph [x] -> [values, indices]", graph.toString());
    assertClosed("the graph", () -> graph.run(counting(1, 3)));
  }

  @Test
  void badRunsAndGraphsAreRefused() {
    try (Graph graph = bestTwo()) {
      assertInvalid("'x'", () -> graph.run(counting(2, 4)));
      assertInvalid("float32", () -> graph.run(floats(1, 2, 3).reshape(1, 3)));
      assertInvalid("got 0", graph::run);
      assertInvalid("got 2", () -> graph.run(counting(1, 3), counting(1, 3)));
    }
    try (GraphBuilder builder = new GraphBuilder()) {
      assertInvalid("-1", () -> builder.input("x", DType.INT32, -1).output("x").build());
    }
    assertThrows(TadpoleException.class, () -> Graph.fromBytes(new byte[0]));
    assertTrue(
        assertThrows(TadpoleException.class, () -> Graph.fromJson("{\n]")).getMessage().contains("line 2"));
    assertFails(TadpoleException.Code.FILE, "missing.tpg", () -> Graph.load(Path.of("missing.tpg")));
  }

  @Test
  void aBuilderSurvivesItsErrors() {
    try (GraphBuilder builder = new GraphBuilder()) {
      assertInvalid("an axis is a Double", () -> builder.input("x", DType.INT32, 1.5));
      assertInvalid("null character", () -> builder.output("x\0y"));
      builder.input("x", DType.INT32, new long[] {2}).output("y");
      assertInvalid("'y'", builder::build);
      try (Graph graph = builder.node("add", List.of("x", "x"), List.of("y")).build()) {
        assertArrayEquals(new int[] {0, 2}, graph.run(counting(2)).get(0).toIntArray());
      }
    }
  }

  @Test
  void aDamagedStreamIsAnIoException() throws Exception {
    String stream = new String(serialized(bestTwo()), ISO_8859_1);
    // No graph file, no field for one, and the class itself in place of its stored form.
    for (String damaged : List.of(stream.replace("TPGR", "XXXX"), stream.replace("\0\4file", "\0\4none"),
                                  stream.replace("\0\24tadpole.Graph$Stored", "\0\15tadpole.Graph")
                                      .replace("\0\0\0\0\0\0\0\0\2\0\1[", "\0\0\0\0\0\0\0\1\2\0\1["))) {
      assertThrows(InvalidObjectException.class, () -> deserialized(damaged.getBytes(ISO_8859_1)));
    }
  }

  @Test
  void aDamagedFileIsRefusedOrRuns() {
    byte[] whole;
    try (Graph graph = bestTwo()) {
      whole = graph.toBytes();
    }
    Tensor x = counting(2, 3);
    for (int position = 0; position < whole.length; position++) {
      byte[] cut = Arrays.copyOf(whole, position);
      assertThrows(TadpoleException.class, () -> Graph.fromBytes(cut));
      byte[] changed = whole.clone();
      changed[position] ^= (byte) 0x81;
      try (Graph graph = Graph.fromBytes(changed)) {
        assertEquals(graph.outputNames().size(), graph.run(x).size());
      } catch (TadpoleException refused) {
        assertNotEquals(TadpoleException.Code.INTERNAL, refused.code(), refused.getMessage());
      }
    }
  }
}
