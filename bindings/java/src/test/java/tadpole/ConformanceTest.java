package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Runs the cases of tests_cpu/conformance, so a new op needs no test here. */
class ConformanceTest extends Scoped {
  private static List<OpCase> successes() {
    return OpCase.all().stream().filter(call -> call.error() == null).toList();
  }

  /** With 1 for one of its bounds, such a range would take gigabytes. */
  private static boolean isFarRange(OpCase call) {
    return call.op().name().equals("arange")
        && call.inputs().values().stream().anyMatch(
            bound -> Math.abs(Ops.cast((Tensor) bound, DType.FLOAT64).toDoubleArray()[0]) > 1000);
  }

  @Test
  void callsByNameGiveTheRightValues() {
    Set<String> ops = new TreeSet<>();
    for (OpCase call : successes()) {
      assertDoesNotThrow(() -> {
        call.assertResults(call.expected(), call.runByName());
        List<Tensor> outputs = stridedLike(call.expected());
        Map<String, Object> named = new HashMap<>(call.arguments());
        named.putAll(call.inputs());
        call.op().runInto(outputs, List.of(), named);
        call.assertResults(call.expected(), outputs);
      }, call::toString);
      ops.add(call.op().name());
    }
    assertEquals(Op.all().stream().map(Op::name).toList(), List.copyOf(ops));
  }

  @Test
  void refusalsKeepTheirCodesAndMessages() {
    List<OpCase> refusals = OpCase.all().stream().filter(call -> call.error() != null).toList();
    assertFalse(refusals.isEmpty());
    for (OpCase call : refusals) {
      TadpoleException error = assertThrows(TadpoleException.class, call::runByName, call::toString);
      assertEquals(call.error(), error.code(), call::toString);
      for (String fragment : call.fragments())
        assertTrue(error.getMessage().contains(fragment), () -> error + " lacks " + fragment);
    }
  }

  /** A method that takes the whole case gives its results; any other agrees with the call by name. */
  @Test
  void everyMethodAndOptionGivesTheRightValues() throws Exception {
    List<Method> methods = new ArrayList<>(List.of(Ops.class.getDeclaredMethods()));
    Map<String, List<Method>> byOp = methods.stream().collect(
        Collectors.groupingBy(method -> method.getName().replaceAll("_?(Into)?$", "")));
    for (Class<?> type : Ops.class.getClasses())
      Arrays.stream(type.getMethods())
          .filter(method -> method.getReturnType() == type && !type.isEnum())
          .forEach(methods::add);
    Set<String> unchecked =
        methods.stream().map(Method::toString).collect(Collectors.toCollection(TreeSet::new));
    Set<Op> neverWhole = new HashSet<>(Op.all());
    int turn = 0;
    for (OpCase call : successes()) {
      boolean withEnums = turn++ % 2 == 0;
      try (Scope scope = Scope.open()) {
        for (Method method : byOp.get(JavaText.camelCase(call.op().name()))) {
          TypedCall typed = TypedCall.of(method, call, withEnums);
          if (typed == null || (!typed.isWhole() && isFarRange(call))) continue;
          List<Tensor> expected;
          try {
            expected = typed.isWhole() ? call.expected() : typed.runByName();
          } catch (TadpoleException unsuitedToTheDefaults) {
            continue;
          }
          assertDoesNotThrow(
              () -> call.assertResults(expected, typed.run(expected)), () -> method + " on " + call);
          if (expected.get(0).size() == 0) continue;
          for (Method used : typed.used) unchecked.remove(used.toString());
          if (typed.isWhole()) neverWhole.remove(call.op());
        }
      }
    }
    assertEquals(Set.of(), unchecked);
    assertEquals(Set.of(), neverWhole);
  }
}
