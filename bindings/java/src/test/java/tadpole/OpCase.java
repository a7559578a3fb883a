package tadpole;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;
import tadpole.Declaration.Presence;

/**
 * A case of the conformance suites, as write_cases.cpp hands it over.
 *
 * @param inputs by name, each a tensor or a list of them
 * @param error null, unless the call must fail with these fragments in its message
 */
record OpCase(Op op, Map<String, Object> inputs, Map<String, Object> arguments, List<Tensor> expected,
              TadpoleException.Code error, List<String> fragments, double relativeError,
              double absoluteError) {
  /** Compares bits, unless the case allows its floats an error. */
  void assertResults(List<Tensor> wanted, List<Tensor> results) {
    assertEquals(wanted.size(), results.size());
    for (int index = 0; index < wanted.size(); index++) {
      if (wanted.get(index).dtype().isFloat() && (relativeError != 0 || absoluteError != 0)) {
        assertClose(wanted.get(index), results.get(index));
      } else {
        Checks.assertTensor(wanted.get(index), results.get(index));
      }
    }
  }

  private void assertClose(Tensor wanted, Tensor result) {
    assertEquals(wanted.dtype(), result.dtype());
    assertArrayEquals(wanted.shape(), result.shape(), "shape");
    double[] values = wanted.toDoubleArray();
    double[] actual = result.toDoubleArray();
    for (int index = 0; index < values.length; index++) {
      double value = values[index];
      double allowed = Double.isFinite(value) ? relativeError * Math.abs(value) + absoluteError : 0;
      assertEquals(value, actual[index], allowed, "element " + index);
    }
  }

  /** The leading inputs go by position, up to one that is skipped. */
  List<Tensor> runByName() {
    List<Tensor> leading = new ArrayList<>();
    Map<String, Object> named = new HashMap<>(arguments);
    Map<String, Object> rest = new HashMap<>(inputs);
    for (Parameter input : op.declaration().all(Kind.INPUT)) {
      Object value = rest.remove(input.name());
      if (value == null) break;
      for (Object tensor : value instanceof List<?> list ? list : List.of(value))
        leading.add((Tensor) tensor);
    }
    named.putAll(rest); // an input overrides the argument of its name
    return op.run(leading, named);
  }

  @Override
  public String toString() {
    return op + " " + inputs + " " + arguments;
  }

  /** A few of each op's cases that succeed, with the most arguments first. */
  static List<OpCase> few() {
    Map<Op, Integer> counts = new HashMap<>();
    List<OpCase> cases = all();
    cases.removeIf(call -> call.error != null || call.expected.get(0).size() == 0);
    cases.sort((a, b) -> b.arguments.size() - a.arguments.size());
    cases.removeIf(call -> counts.merge(call.op, 1, Integer::sum) > 2);
    return cases;
  }

  /** All but those whose fault is a count that a call by name cannot express. */
  static List<OpCase> all() {
    Reply reply = new Reply(words(Path.of(System.getProperty("tadpole.test.cases"))));
    List<OpCase> cases = new ArrayList<>();
    Map<String, Op> ops = new HashMap<>();
    for (String name = reply.text(); name != null; name = reply.text()) {
      Op op = ops.computeIfAbsent(name, Op::find);
      Map<String, Object> inputs = new LinkedHashMap<>();
      Map<String, Object> arguments = new LinkedHashMap<>();
      List<Tensor> unnamed = new ArrayList<>();
      for (Map.Entry<String, Tensor> input : list(reply, () -> Map.entry(reply.text(), tensor(reply)))) {
        if (input.getKey().isEmpty()) {
          unnamed.add(input.getValue());
        } else {
          inputs.put(input.getKey(), input.getValue());
        }
      }
      Declaration declared = op.declaration();
      boolean isNamed = name(declared.all(Kind.INPUT), unnamed, inputs)
          & name(declared.all(Kind.INT), list(reply, reply::word), arguments)
          & name(declared.all(Kind.FLOAT), list(reply, () -> real(reply)), arguments)
          & name(declared.all(Kind.BOOL), list(reply, () -> reply.word() != 0), arguments)
          & name(declared.all(Kind.TYPE), list(reply, reply::type), arguments);
      List<Tensor> expected = list(reply, () -> tensor(reply));
      int code = reply.count();
      OpCase call =
          new OpCase(op, inputs, arguments, expected, code == 0 ? null : TadpoleException.Code.of(code),
                     list(reply, reply::text), real(reply), real(reply));
      if (isNamed) cases.add(call);
      if (!isNamed && code == 0) throw new IllegalStateException("cannot name the values of " + call);
    }
    return cases;
  }

  /** Lists share equally what the other parameters leave. False if the values do not fit. */
  private static boolean name(List<Parameter> declared, List<?> values, Map<String, Object> named) {
    int lists = (int) declared.stream().filter(parameter -> parameter.presence() == Presence.LIST).count();
    int length = lists == 0 ? 0 : Math.max(0, values.size() - (declared.size() - lists)) / lists;
    int next = 0;
    for (Parameter parameter : declared) {
      if (parameter.presence() == Presence.LIST) {
        List<?> items = values.subList(next, next += length);
        named.put(parameter.name(),
                  parameter.isArgument() ? items.stream().mapToLong(Long.class ::cast).toArray() : items);
      } else if (next < values.size()) {
        named.put(parameter.name(), values.get(next++));
      } else if (parameter.presence() == Presence.REQUIRED && parameter.isArgument()) {
        return false;
      }
    }
    return next == values.size();
  }

  private static long[] words(Path file) {
    try {
      ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.nativeOrder());
      long[] words = new long[bytes.remaining() / 8];
      bytes.asLongBuffer().get(words);
      return words;
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }

  private static double real(Reply reply) {
    return Double.longBitsToDouble(reply.word());
  }

  private static <T> List<T> list(Reply reply, Supplier<T> item) {
    List<T> items = new ArrayList<>();
    for (int left = reply.count(); left > 0; left--) items.add(item.get());
    return items;
  }

  private static Tensor tensor(Reply reply) {
    Tensor tensor = Tensor.zeros(reply.type(), reply.list());
    long[] elements = reply.list();
    int width = tensor.dtype().bytes();
    byte[] bytes = new byte[elements.length * width];
    for (int index = 0; index < bytes.length; index++)
      bytes[index] = (byte) (elements[index / width] >> 8 * (index % width));
    return tensor.copyFrom(ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()));
  }
}
