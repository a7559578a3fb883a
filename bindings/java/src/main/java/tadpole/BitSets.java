package tadpole;

import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A {@link BitSet} as a packed mask. */
final class BitSets {
  private BitSets() {}

  /**
   * The named values of a call whose mask is the set. An op that needs a length gets the set's by default.
   */
  static Map<String, Object> arguments(Declaration op, BitSet set, Map<String, ?> given) {
    String name = op.packedInput().name();
    Objects.requireNonNull(set, () -> op.name() + ": input '" + name + "'");
    Map<String, Object> named = new HashMap<>(given);
    named.put("packed", true);
    if (op.hasArgument("length"))
      named.putIfAbsent("length", Math.max(0, set.length() - count(given, "bit_offset")));
    return named;
  }

  /**
   * The set's words, on the device of the operands. A set drops its trailing zeros, and the op ignores spare
   * bits, so zeros are added up to the longest axis that the mask could cover.
   */
  static Tensor words(BitSet set, Map<String, ?> named, Tensor... inputs) {
    List<Object> operands = new ArrayList<>(named.values());
    operands.addAll(Arrays.asList(inputs));
    long positions = count(named, "length");
    Device device = Device.CPU;
    for (Object operand : operands) {
      if (!(operand instanceof Tensor tensor)) continue;
      for (long length : tensor.layout.shape) positions = Math.max(positions, length);
      if (!tensor.device().isCpu()) device = tensor.device();
    }
    long[] known = set.toLongArray();
    long needed = (count(named, "bit_offset") + positions >>> 6) + 1;
    try (Scope scope = Scope.open()) {
      Tensor words = Tensor.zeros(DType.INT64, Math.max(needed, known.length));
      words.narrow(0, 0, known.length).copyFrom(LongBuffer.wrap(known));
      return scope.keep(device.isCpu() ? words : words.copyTo(device));
    }
  }

  /** 0 for a value that is missing or wrong, which is the op's to refuse. */
  private static long count(Map<String, ?> named, String name) {
    Object value = named.get(name);
    return Request.isInteger(value) ? Math.max(0, ((Number) value).longValue()) : 0;
  }

  /** The one value of a variable argument that stands for an optional parameter. */
  static <T> T optional(T[] given, T fallback) {
    if (given.length > 1)
      throw TadpoleException.invalid("got " + given.length + " options; expected one at most");
    return given.length == 0 ? fallback : Objects.requireNonNull(given[0], "options");
  }
}
