package tadpole;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Builds a {@link Graph}. Inputs, constants and nodes' outputs share one set of names, and may be added in
 * any order. A failed call leaves the builder as it was.
 *
 * <pre>{@code
 * try (GraphBuilder builder = new GraphBuilder()) {
 *   return builder.input("x", DType.FLOAT32, "n", 4)
 *       .node("top_k", List.of("x"), List.of("values", "indices"), Map.of("k", 2))
 *       .output("indices")
 *       .build();
 * }
 * }</pre>
 */
public final class GraphBuilder implements AutoCloseable {
  private static final String THIS = "the builder";

  private final long handle;
  private final Share share;

  /** An empty builder. */
  public GraphBuilder() {
    long created = SafetyNet.allocating(Native::createBuilder);
    handle = created;
    share = new Share(Resource.freedBy(() -> Native.freeBuilder(created)));
  }

  /** Declares an input. Each axis is an integer, or a {@link String} that names a length which may vary. */
  public synchronized GraphBuilder input(String name, DType dtype, Object... shape) {
    Object[] axes = shape.clone();
    try (Request request = new Request()) {
      request.hold(share, THIS).text(name, "name").type(dtype).word(axes.length);
      for (Object axis : axes) {
        if (!Request.isInteger(Objects.requireNonNull(axis, "shape")) && !(axis instanceof String)) {
          throw TadpoleException.invalid("input '" + Native.printable(name) + "': an axis is a "
                                         + axis.getClass().getSimpleName()
                                         + "; expected an integer or a String");
        }
        request.word(axis instanceof Number length ? length.longValue() : -1);
      }
      request.word(axes.length);
      for (Object axis : axes) {
        if (axis instanceof String symbol) {
          request.text(symbol, "a symbol");
        } else {
          request.noText();
        }
      }
      Native.addInput(handle, request.words, request.size);
    }
    return this;
  }

  /** Declares an input of a fixed shape. */
  public GraphBuilder input(String name, DType dtype, long[] shape) {
    return input(name, dtype, Arrays.stream(shape).boxed().toArray());
  }

  /** Adds a copy of the tensor. */
  public synchronized GraphBuilder constant(String name, Tensor value) {
    try (Request request = new Request()) {
      request.hold(share, THIS).text(name, "name").input(value, "value");
      SafetyNet.allocating(() -> {
        Native.addConstant(handle, request.words, request.size);
        return null;
      });
    }
    return this;
  }

  /** Adds an op with its default arguments, and a name for each of its outputs. */
  public GraphBuilder node(String op, List<String> inputs, List<String> outputs) {
    return node(op, inputs, outputs, Map.of());
  }

  /**
   * Adds an op, with a name for each of its outputs, and arguments as {@link Op} takes them. An empty name
   * among the inputs skips an optional one.
   */
  public synchronized GraphBuilder node(String op, List<String> inputs, List<String> outputs,
                                        Map<String, ?> arguments) {
    return node(op, inputs, Map.of(), outputs, arguments);
  }

  /** Adds an op that also takes inputs by name. The keys are the op's names, and the values the graph's. */
  public synchronized GraphBuilder node(String op, List<String> inputs, Map<String, String> namedInputs,
                                        List<String> outputs, Map<String, ?> arguments) {
    Map<String, String> named = new LinkedHashMap<>(Objects.requireNonNull(namedInputs, "namedInputs"));
    List<String> values = new ArrayList<>(Objects.requireNonNull(inputs, "inputs"));
    values.addAll(named.values());
    try (Request request = new Request()) {
      request.hold(share, THIS).text(op, "op").texts(values, "inputs").word(values.size());
      for (int unnamed = values.size() - named.size(); unnamed > 0; unnamed--) request.noText();
      for (String name : named.keySet()) request.text(name, "an input's name");
      request.texts(outputs, "outputs").arguments(() -> Op.find(op).declaration(), arguments);
      if (arguments.values().stream().anyMatch(Request::isInput))
        throw TadpoleException.invalid(
            Native.printable(op) + ": a node's argument is a tensor; add it as a constant, and name that");
      Native.addNode(handle, request.words, request.size);
    }
    return this;
  }

  /** Makes a value an output of the graph. */
  public synchronized GraphBuilder output(String name) {
    try (Request request = new Request()) {
      request.hold(share, THIS).text(name, "name");
      Native.addOutput(handle, request.words, request.size);
    }
    return this;
  }

  /** Checks and plans the graph, which does not depend on the builder. */
  public synchronized Graph build() {
    try (Request request = new Request()) {
      request.hold(share, THIS);
      return new Graph(SafetyNet.allocating(() -> Native.buildGraph(handle)));
    }
  }

  /** Frees the builder. Closing it again does nothing. */
  @Override
  public void close() {
    share.close();
  }
}
