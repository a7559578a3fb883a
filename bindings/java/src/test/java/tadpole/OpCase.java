package tadpole;

import static tadpole.Checks.*;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A call of an op, with results worked out by hand. */
record OpCase(String op, Map<String, Tensor> inputs, Map<String, Object> arguments, List<Tensor> expected) {
  /** Names and values alternate; the tensors are the inputs, in order. */
  private static OpCase of(String op, List<Tensor> expected, Object... named) {
    OpCase call = new OpCase(op, new LinkedHashMap<>(), new LinkedHashMap<>(), expected);
    for (int index = 0; index < named.length; index += 2) {
      if (named[index + 1] instanceof Tensor input) {
        call.inputs.put((String) named[index], input);
      } else {
        call.arguments.put((String) named[index], named[index + 1]);
      }
    }
    return call;
  }

  private static OpCase of(String op, Tensor expected, Object... named) {
    return of(op, List.of(expected), named);
  }

  private static Tensor twoRows(float... values) {
    return Tensor.of(values, 2, values.length / 2);
  }

  private static Tensor twoIndexRows(long... values) {
    return Tensor.of(values, 2, values.length / 2);
  }

  private static long[] list(long... values) {
    return values;
  }

  List<Tensor> runByName() {
    return Op.find(op).run(List.copyOf(inputs.values()), arguments);
  }

  @Override
  public String toString() {
    return op + " " + inputs.keySet() + " " + arguments.keySet();
  }

  static List<OpCase> all() {
    return List.of(choosing(), gathering(), scattering(), windows(), ranking(), arithmetic())
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  private static List<OpCase> choosing() {
    Tensor x = twoRows(1, 2, 3, 4);
    Tensor y = twoRows(5, 6, 7, 8);
    return List.of(of("where", twoRows(1, 6, 3, 8), "cond", mask("10"), "x", x, "y", y),
                   of("select", twoRows(1, 6, 3, 8), "cond", mask("10"), "x", x, "y", y, "axis", 1L),
                   of("Where", twoRows(1, 2, 7, 8), "cond", mask("10"), "x", x, "y", y),
                   of("Where", twoIndexRows(1, 3), "cond", mask("0101")),
                   of("nonzero", longs(0, 1, 1, 0, 9, 9).reshape(3, 2), "x", twoRows(0, 5, Float.NaN, -0f),
                      "size", 3L, "fill", 9L),
                   of("boolean_mask", twoRows(2, 4), "x", x, "mask", mask("01"), "axis", 1L));
  }

  private static List<OpCase> gathering() {
    Tensor x = twoRows(1, 2, 3, 4);
    return List.of(
        of("gather", twoRows(2, 1, 2, 4, 3, 4), "x", x, "indices", longs(1, 0, -1), "axis", 1L),
        of("gather_elements", twoRows(2, 2, 4, 3), "x", x, "indices", twoIndexRows(1, 1, 1, 0), "axis", 1L),
        of("gather_nd", floats(2, 3), "x", x, "indices", twoIndexRows(1, 0), "batch_dims", 1L));
  }

  private static List<OpCase> scattering() {
    Tensor x = twoRows(1, 2, 3, 4);
    Tensor updates = twoRows(5, 1, 2, 7);
    Object[] secondColumnTwice = {"x", x, "indices", longs(1, -1), "updates", updates, "axis", 1L};
    Tensor corners = twoIndexRows(0, 1, 1, 0);
    return List.of(
        of("scatter_upd", twoRows(1, 1, 3, 7), secondColumnTwice),
        of("scatter_add", twoRows(1, 8, 3, 13), secondColumnTwice),
        of("scatter_sub", twoRows(1, -4, 3, -5), secondColumnTwice),
        of("scatter_mul", twoRows(1, 10, 3, 56), secondColumnTwice),
        of("scatter_min", twoRows(1, 1, 3, 2), secondColumnTwice),
        of("scatter_max", twoRows(1, 5, 3, 7), secondColumnTwice),
        of("scatter_elements", twoRows(5, 2, 21, 8), "x", x, "indices", corners, "updates", updates, "axis",
           1L, "reduction", 2L),
        of("scatter_nd_update", twoRows(1, 20, 60, 4), "x", x, "indices", corners, "updates", floats(10, 20),
           "reduction", 2L),
        of("scatter_nd_add", twoRows(1, 12, 23, 4), "x", x, "indices", corners, "updates", floats(10, 20)));
  }

  private static List<OpCase> windows() {
    Tensor x = twoRows(1, 2, 3, 4, 5, 6);
    Tensor paddings = longs(2, 1).reshape(1, 2);
    return List.of(
        of("slice", floats(5, 6).reshape(1, 2), "x", x, "begin", list(1, 1), "size", list(1, -1)),
        // x[:2, ..., None, 1, 1:], of shape [3, 1, 2, 3].
        of("strided_slice", Tensor.of(new int[] {4, 5, 10, 11}, 2, 1, 1, 2), "x", counting(3, 1, 2, 3),
           "begin", list(1, 0, 0, 1, 1), "end", list(2, 1, 1, 2, 2), "strides", list(1, 1, 1, 1, 1),
           "begin_mask", 1L, "ellipsis_mask", 2L, "end_mask", 16L, "new_axis_mask", 4L, "shrink_axis_mask",
           8L),
        of("strided_slice", twoRows(3, 1, 6, 4), "x", x, "begin", list(0, 2), "end", list(2, -4), "strides",
           list(1, -2), "begin_mask", 1L, "ellipsis_mask", 0L, "end_mask", 1L, "new_axis_mask", 0L),
        of("pad", floats(3, 2, 1, 2, 3, 2), "x", floats(1, 2, 3), "paddings", paddings, "mode", 1L),
        of("pad", floats(.5f, .5f, 1, .5f), "x", floats(1), "paddings", paddings, "mode", 0L, "value", .5),
        of("reshape", floats(1, 2, 3, 4, 5, 6).reshape(3, 2), "x", x, "shape", list(-1, 2)),
        of("permute", floats(1, 4, 2, 5, 3, 6).reshape(3, 2), "x", x, "axes", list(1, 0)),
        of("identity", x, "x", x));
  }

  private static List<OpCase> ranking() {
    Tensor x = floats(5, 1, 5, 9, 2, 1).reshape(3, 2);
    return List.of(
        of("top_k", List.of(twoRows(5, 1, 2, 1), twoIndexRows(0, 0, 2, 2)), "x", x, "k", 2L, "axis", 0L,
           "sorted", false, "largest", false),
        of("top_k", List.of(floats(1, 2), longs(2, 1)), "x", floats(3, 2, 1), "k", 2L, "axis", 0L, "sorted",
           true, "largest", false),
        of("argmax", longs(1, 1).reshape(1, 2), "x", x, "axis", 0L, "keep_dims", true, "last_tie", true),
        of("argmin", longs(2, 2), "x", x, "axis", 0L, "keep_dims", false, "last_tie", true),
        of("hardmax", floats(1, 0, 1, 1, 0, 0).reshape(3, 2), "x", x, "axis", 0L, "all_ties", true),
        of("onehot", Tensor.of(new int[] {2, 2, 7, 2, 2, 7}, 3, 2), "indices", longs(1, -1), "depth", 3L,
           "axis", 0L, "on", 7.0, "off", 2.0, "wrap_negative", true, "dtype", DType.INT32),
        of("matmul_top_k", List.of(twoRows(5, 2, 1, 1), twoIndexRows(0, 2, 0, 2)), "queries",
           twoRows(1, 0, 0, 1), "items", x, "mask", mask("101"), "k", 2L, "allow_tf32", true));
  }

  private static List<OpCase> arithmetic() {
    Object[] numbers = {"x", floats(0, 1, 2), "y", floats(1)};
    Object[] masks = {"x", mask("0011"), "y", mask("0101")};
    return List.of(
        of("greater", mask("001"), numbers), of("greater_equal", mask("011"), numbers),
        of("less", mask("100"), numbers), of("less_equal", mask("110"), numbers),
        of("equals", mask("010"), numbers), of("not_equals", mask("101"), numbers),
        of("add", floats(1, 2, 3), numbers), of("subtract", floats(-1, 0, 1), numbers),
        of("multiply", floats(8, 15), "x", floats(2, 3), "y", floats(4, 5)),
        of("boolean_and", mask("0001"), masks), of("boolean_or", mask("0111"), masks),
        of("boolean_not", mask("10"), "x", mask("01")),
        of("cast", Tensor.of(new byte[] {1, -2, 127}), "x", floats(1.9f, -2.9f, 300), "dtype", DType.INT8),
        of("matmul", twoRows(23, 31, 34, 46), "a", twoRows(1, 2, 3, 4), "b", twoRows(5, 6, 7, 8),
           "transpose_a", 1L, "transpose_b", 1L, "allow_tf32", true));
  }
}
