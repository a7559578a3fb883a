package tadpole;

import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectStreamException;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongFunction;

/**
 * A checked and planned chain of ops. It is immutable, many threads may run it at once, and any may close it.
 * It is serialized as its graph file, which every later release opens. A {@link Scope} does not close graphs.
 */
public final class Graph implements AutoCloseable, Serializable {
  private static final long serialVersionUID = 1L;
  private static final String THIS = "the graph";

  /**
   * An input, as the graph declares it.
   *
   * @param name its name
   * @param dtype the type that it must have
   * @param shape for each axis, a {@link Long} length or a {@link String} symbol
   */
  public record Input(String name, DType dtype, List<Object> shape) {}

  private final transient long handle;
  private final transient Share share;
  private final transient List<Input> inputs;
  private final transient List<String> outputNames;

  Graph(long handle) {
    this.handle = handle;
    share = new Share(Resource.freedBy(() -> Native.freeGraph(handle)));
    Reply reply = new Reply(using(Native::graphSignature));
    Input[] declared = new Input[reply.count()];
    Arrays.setAll(declared, index -> new Input(reply.text(), reply.type(), readShape(reply)));
    inputs = List.of(declared);
    String[] names = new String[reply.count()];
    Arrays.setAll(names, index -> reply.text());
    outputNames = List.of(names);
  }

  private static List<Object> readShape(Reply reply) {
    Object[] shape = new Object[reply.count()];
    for (int axis = 0; axis < shape.length; axis++) {
      Long length = reply.word();
      shape[axis] = Objects.requireNonNullElse(reply.text(), length);
    }
    return List.of(shape);
  }

  /** From a graph file or a JSON file. A graph file is mapped: do not truncate it or rewrite it in place. */
  public static Graph load(Path path) {
    try (Request request = new Request()) {
      request.path(path);
      return new Graph(SafetyNet.mapping(path, () -> Native.loadGraph(request.words, request.size)));
    }
  }

  /** From the contents of a graph file. */
  public static Graph fromBytes(byte[] bytes) {
    Objects.requireNonNull(bytes, "bytes");
    return new Graph(SafetyNet.allocating(() -> Native.parseGraph(bytes, false)));
  }

  /** From the JSON form. */
  public static Graph fromJson(String json) {
    byte[] bytes = Objects.requireNonNull(json, "json").getBytes(StandardCharsets.UTF_8);
    return new Graph(SafetyNet.allocating(() -> Native.parseGraph(bytes, true)));
  }

  /** Replaces the file in one step, or fails and leaves it as it was. */
  public void save(Path path) {
    try (Request request = new Request()) {
      request.hold(share, THIS).path(path);
      Native.saveGraph(handle, request.words, request.size);
    }
  }

  /** What {@link #save} would write. */
  public byte[] toBytes() {
    return using(Native::graphBytes);
  }

  /** The inputs, in their declared order. */
  public List<Input> inputs() {
    return inputs;
  }

  /** The outputs' names, in their declared order. */
  public List<String> outputNames() {
    return outputNames;
  }

  /** The inferred shapes and the plan, for people; the layout may change. */
  public String describe() {
    return new String(using(graph -> Native.describeGraph(graph, false)), StandardCharsets.UTF_8);
  }

  /** The plan, for Graphviz. */
  public String toDot() {
    return new String(using(graph -> Native.describeGraph(graph, true)), StandardCharsets.UTF_8);
  }

  /** Inputs and outputs are in their declared order. The outputs are new, and may outlive the graph. */
  public List<Tensor> run(Tensor... tensors) {
    try (Request request = new Request()) {
      request.hold(share, THIS).word(tensors.length);
      for (int index = 0; index < tensors.length; index++) {
        request.input(tensors[index], index < inputs.size() ? inputs.get(index).name() : "a surplus input");
      }
      request.noLists().noNames();
      return List.of(
          Reply.tensors(SafetyNet.allocating(() -> Native.runGraph(handle, request.words, request.size))));
    }
  }

  /** Inputs and outputs are by name. */
  public Map<String, Tensor> run(Map<String, Tensor> tensors) {
    List<Tensor> ordered = new ArrayList<>();
    for (Input input : inputs) {
      if (tensors.containsKey(input.name())) ordered.add(tensors.get(input.name()));
    }
    if (ordered.size() != inputs.size() || tensors.size() != inputs.size()) {
      throw TadpoleException.invalid("got inputs " + Native.printable(tensors.keySet()) + "; expected "
                                     + printableInputs());
    }
    List<Tensor> results = run(ordered.toArray(new Tensor[0]));
    Map<String, Tensor> named = new LinkedHashMap<>();
    for (int index = 0; index < results.size(); index++)
      named.put(outputNames.get(index), results.get(index));
    return Collections.unmodifiableMap(named);
  }

  /** Frees the graph once the runs under way have ended. Closing it again does nothing. */
  @Override
  public void close() {
    share.close();
  }

  /** The names of the inputs and outputs. */
  @Override
  public String toString() {
    return "graph " + printableInputs() + " -> " + Native.printable(outputNames);
  }

  private String printableInputs() {
    return Native.printable(inputs.stream().map(Input::name).toList());
  }

  private <T> T using(LongFunction<T> call) {
    Resource graph = share.retain(THIS);
    try {
      return call.apply(handle);
    } finally {
      graph.release();
    }
  }

  /** Its name and its component are the serialized form. */
  private record Stored(byte[] file) implements Serializable {
    private Object readResolve() throws ObjectStreamException {
      try {
        return fromBytes(file);
      } catch (TadpoleException | NullPointerException refused) {
        throw new InvalidObjectException("the stream holds no valid graph: " + refused.getMessage());
      }
    }
  }

  /** Writes the graph file in its place. */
  private Object writeReplace() {
    return new Stored(toBytes());
  }

  /** Refuses a stream that holds anything but the graph file. */
  private void readObject(ObjectInputStream stream) throws InvalidObjectException {
    throw new InvalidObjectException("a graph is serialized as its graph file");
  }
}
