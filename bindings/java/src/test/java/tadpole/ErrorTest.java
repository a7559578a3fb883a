package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import tadpole.TadpoleException.Code;

/** Native errors as exceptions. The tests of files and devices have the codes FILE and UNSUPPORTED. */
class ErrorTest extends Scoped {
  private static void assertError(Code code, String message, Executable call) {
    TadpoleException error = assertThrows(TadpoleException.class, call);
    assertEquals(code + " " + message, error.code() + " " + error.getMessage());
  }

  @Test
  void eachKindHasItsWholeMessage() {
    assertError(Code.INVALID_ARGUMENT, "where: input 'cond' is float32; expected bool or any integer type",
                () -> Ops.where(floats(1), floats(1), floats(1)));
    assertError(Code.INDEX_OUT_OF_RANGE,
                "gather: indices[1] is -9223372036854775808; expected -2 to 1 for an axis of length 2",
                () -> Ops.gather(floats(1, 2), longs(0, Long.MIN_VALUE)));
    assertError(Code.UNKNOWN_OP, "unknown op 'topk'; the nearest names are 'top_k', 'exp', 'log'",
                () -> Op.find("topk"));
    assertError(Code.UNKNOWN_OP, "no op has the hash 18446744073709551615", () -> Op.find(-1));
    assertError(Code.OUT_OF_MEMORY, "out of memory: cannot allocate 576460752303423488 x 1 bytes",
                () -> Tensor.zeros(DType.INT8, 1L << 59));
  }

  @Test
  void aMessageKeepsAnyCharacter() {
    String name = "\u00e4\ud83d\udc38";
    assertFails(Code.UNKNOWN_OP, name, () -> Op.find(name));
    assertFails(Code.UNKNOWN_OP, "xxx", () -> Op.find("x".repeat(10_000)));
    assertInvalid("null character", () -> Op.find("where\0"));
  }

  @Test
  void aFailedCallWritesNothing() {
    Tensor x = floats(1, 2);
    assertFails(Code.INDEX_OUT_OF_RANGE, "2", () -> Ops.scatterUpdInto(x, x, longs(0, 2), floats(8, 9)));
    assertInvalid("int32", () -> Ops.addInto(x, counting(2), 1));
    assertInvalid("[3]", () -> Ops.addInto(x, floats(1, 2, 3), 1));
    assertInvalid("overlap", () -> Ops.addInto(x.at(0, 0).broadcastTo(2), x, 1));
    assertInvalid("got 0", () -> Op.find("identity").runInto(List.of(), List.of(x), Map.of()));
    assertInvalid("got 3", () -> Op.find("identity").run(x, x, x));
    assertTensor(floats(1, 2), x);
  }

  @Test
  void extremeArgumentsAreErrorsOrResults() {
    for (OpCase call : OpCase.few()) {
      for (Map.Entry<String, Object> argument : call.arguments().entrySet()) {
        Object usual = argument.getValue();
        for (long extreme : new long[] {Long.MIN_VALUE, Long.MAX_VALUE, -1L << 32, 1L << 58}) {
          argument.setValue(usual instanceof long[] list ? Arrays.stream(list).map(value -> extreme).toArray()
                                                         : extreme);
          try {
            assertEquals(call.expected().size(), call.runByName().size());
          } catch (TadpoleException refused) {
            assertNotEquals(Code.INTERNAL, refused.code(), refused.getMessage());
          }
        }
        argument.setValue(usual);
      }
    }
  }

  @Test
  void usersTextIsEscapedAndCut() {
    String name = "\u00e9\u001b[2J".repeat(10_000);
    try (GraphBuilder builder = new GraphBuilder();
         Graph graph = builder.input("x", DType.FLOAT32, 1).output("x").build()) {
      Tensor x = floats(1);
      Tensor closed = floats(1);
      closed.close();
      for (Executable call :
           List.<Executable>of(()
                                   -> graph.run(Map.of(name, x)),
                               ()
                                   -> builder.input(name, DType.FLOAT32, 1.5),
                               ()
                                   -> builder.node(name, List.of(), List.of(), Map.of("x", x)),
                               ()
                                   -> Op.find("pad").run(List.of(x), Map.of("mode", name)),
                               ()
                                   -> Op.find("pad").run(List.of(x), Map.of(name, new Object())),
                               ()
                                   -> Op.find("pad").run(List.of(x), Collections.singletonMap(name, null)),
                               () -> Op.find("pad").run(List.of(x), Map.of(name, closed)))) {
        String message = assertThrows(RuntimeException.class, call).getMessage();
        assertTrue(message.contains("\u00e9") && !message.contains("\u001b") && message.length() < 5000,
                   message);
      }
    }
  }
}
