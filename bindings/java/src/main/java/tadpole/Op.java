package tadpole;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * An op, for calls by name. It may run on many threads at once.
 *
 * <pre>{@code
 * List<Tensor> best = Op.find("top_k").run(List.of(x), Map.of("k", 5, "largest", false));
 * }</pre>
 *
 * Arguments have their declared names, such as {@code keep_dims}. A value is a number, a {@link Boolean}, a
 * {@link DType}, or an array or list of integers. A named choice also takes its enum or its word. Arguments
 * left out take their defaults. A {@link Tensor} among them, or a list of tensors, is the input of that name,
 * so optional inputs before it are skipped. A {@link BitSet} may stand for a mask that can be packed.
 */
public final class Op {
  /** The handles from before any user's op could take a built-in one's name. */
  private static volatile Map<String, Long> builtIns = Map.of();

  private final String name;
  private volatile long handle;
  private volatile Declaration declaration;

  /** A built-in op. It is looked up on first use, so that a build without the op fails only its calls. */
  Op(String name) {
    this.name = name;
  }

  private Op(long handle) {
    this.name = new Reply(Native.describeOp(handle)).text();
    this.handle = handle;
  }

  /** By name or synonym. The error for an unknown name gives the nearest ones. */
  public static Op find(String name) {
    return new Op(lookUp(name));
  }

  /** By libnd4j's hash of a name or synonym. */
  public static Op find(long hash) {
    try (Request request = new Request()) {
      request.noText().word(hash);
      return new Op(Native.findOp(request.words, request.size));
    }
  }

  /** Every op, in order of name. */
  public static List<Op> all() {
    List<Op> ops = new ArrayList<>();
    for (long next = Native.opAt(0); next != 0; next = Native.opAt(ops.size())) ops.add(new Op(next));
    return List.copyOf(ops);
  }

  private static long lookUp(String name) {
    try (Request request = new Request()) {
      request.text(name, "name");
      return Native.findOp(request.words, request.size);
    }
  }

  /** Such as {@code top_k}. */
  public String name() {
    return name;
  }

  /** New tensors for the outputs, with every argument at its default. */
  public List<Tensor> run(Tensor... inputs) {
    return run(Arrays.asList(inputs), Map.of());
  }

  /** New tensors for the outputs, in C order. */
  public List<Tensor> run(List<Tensor> inputs, Map<String, ?> arguments) {
    return run(inputs, arguments, false);
  }

  /**
   * As {@link #run(List, Map)}, but an element-wise op, pad or a slice lays its result's axes out in the
   * order of its inputs'. That is faster if they are transposed.
   */
  public List<Tensor> runKeepingLayout(List<Tensor> inputs, Map<String, ?> arguments) {
    return run(inputs, arguments, true);
  }

  private List<Tensor> run(List<Tensor> inputs, Map<String, ?> arguments, boolean keepsLayout) {
    if (hasBitSet(arguments)) return withBits(inputs, arguments, named -> run(inputs, named, keepsLayout));
    try (Request request = new Request()) {
      request.inputs(inputs).noLists().arguments(this::declaration, arguments).namedInputs(arguments);
      return List.of(call(request, keepsLayout));
    }
  }

  /** Outputs have the results' types and shapes, and any strides. They may overlap inputs. */
  public void runInto(List<Tensor> outputs, List<Tensor> inputs, Map<String, ?> arguments) {
    if (hasBitSet(arguments)) {
      withBits(inputs, arguments, named -> {
        runInto(outputs, inputs, named);
        return outputs;
      });
      return;
    }
    try (Request request = new Request()) {
      callInto(request.inputs(inputs)
                   .noLists()
                   .arguments(this::declaration, arguments)
                   .namedInputs(arguments)
                   .outputs(outputs));
    }
  }

  private boolean hasBitSet(Map<String, ?> arguments) {
    for (Map.Entry<String, ?> entry : Objects.requireNonNull(arguments, "arguments").entrySet()) {
      if (!(entry.getValue() instanceof BitSet)) continue;
      Declaration.Parameter mask = declaration().packedInput();
      if (mask != null && mask.name().equals(entry.getKey())) return true;
    }
    return false;
  }

  /** Makes the call with a tensor in place of the BitSet. */
  private List<Tensor> withBits(List<Tensor> inputs, Map<String, ?> arguments,
                                Function<Map<String, ?>, List<Tensor>> call) {
    String mask = declaration().packedInput().name();
    BitSet set = (BitSet) arguments.get(mask);
    Map<String, Object> named = BitSets.arguments(declaration(), set, arguments);
    try (Tensor words = BitSets.words(set, named, inputs.toArray(new Tensor[0]))) {
      named.put(mask, words);
      return call.apply(named);
    }
  }

  Tensor[] call(Request request) {
    return call(request, false);
  }

  private Tensor[] call(Request request, boolean keepsLayout) {
    return Reply.tensors(
        SafetyNet.allocating(() -> Native.runOp(handle(), request.words, request.size, keepsLayout)));
  }

  void callInto(Request request) {
    Native.runOpInto(handle(), request.words, request.size);
  }

  Declaration declaration() {
    if (declaration == null) declaration = Declaration.read(handle());
    return declaration;
  }

  /** A copy of the options with one value set. */
  static Map<String, Object> with(Map<String, Object> options, String name, Object value) {
    Map<String, Object> changed = new HashMap<>(options);
    changed.put(name, Objects.requireNonNull(value, name));
    return changed;
  }

  long handle() {
    if (handle == 0) {
      long found = lookUp(name); // before builtIns is read, in case another thread is loading ops
      handle = builtIns.getOrDefault(name, found);
    }
    return handle;
  }

  static synchronized void rememberBuiltIns() {
    if (builtIns.isEmpty()) builtIns = all().stream().collect(Collectors.toMap(Op::name, Op::handle));
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Op op && op.name.equals(name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  /** The name. */
  @Override
  public String toString() {
    return name;
  }
}
