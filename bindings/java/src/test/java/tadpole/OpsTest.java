package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class OpsTest extends Scoped {
  private static final List<Method> METHODS = Arrays.stream(Ops.class.getMethods())
                                                  .filter(method -> method.getDeclaringClass() == Ops.class)
                                                  .toList();

  @Test
  void everyOpHasACase() {
    assertEquals(Op.all().stream().map(Op::name).toList(),
                 OpCase.all().stream().map(OpCase::op).distinct().sorted().toList());
  }

  @Test
  void callsByNameGiveTheRightValues() {
    for (OpCase call : OpCase.all()) {
      assertAll(call.toString(), () -> assertTensors(call.expected(), call.runByName()), () -> {
        List<Tensor> outputs = stridedLike(call.expected());
        Op.find(call.op()).runInto(outputs, List.copyOf(call.inputs().values()), call.arguments());
        assertTensors(call.expected(), outputs);
      });
    }
  }

  @Test
  void typedMethodsAndTheirIntoFormsGiveTheRightValues() {
    for (OpCase call : OpCase.all()) {
      List<Method> exact =
          methodsOf(call).stream().filter(method -> call.equals(narrowed(call, method))).toList();
      assertEquals(2, exact.size(), call.toString());
      for (Method method : exact) {
        assertAll(method.toString(),
                  () -> assertTensors(call.expected(), invoke(method, call, call.expected())));
      }
    }
  }

  @Test
  void everyOverloadAgreesWithTheCallByName() {
    Set<String> unchecked =
        METHODS.stream().map(Method::toString).collect(Collectors.toCollection(TreeSet::new));
    for (OpCase whole : OpCase.all()) {
      for (Method method : methodsOf(whole)) {
        OpCase call = narrowed(whole, method);
        if (call == null) continue;
        List<Tensor> expected;
        try {
          expected = call.runByName();
        } catch (TadpoleException unsuitedToTheDefaults) {
          continue;
        }
        assertAll(method.toString(), () -> assertTensors(expected, invoke(method, call, expected)));
        unchecked.remove(method.toString());
      }
    }
    assertEquals(Set.of(), unchecked);
  }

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

  private static String withoutUnderscores(String name) {
    return name.charAt(0) + name.substring(1).replace("_", "").toLowerCase(Locale.ROOT);
  }

  private static List<Method> methodsOf(OpCase call) {
    return METHODS.stream()
        .filter(method
                -> withoutUnderscores(method.getName().replaceAll("Into$", ""))
                       .equals(withoutUnderscores(call.op())))
        .toList();
  }

  /** The declared names of the parameters that follow the outputs. */
  private static Map<String, Class<?>> parametersOf(Method method, OpCase call) {
    Map<String, Class<?>> types = new LinkedHashMap<>();
    int outputs = method.getReturnType() == void.class ? call.expected().size() : 0;
    for (Parameter parameter :
         Arrays.asList(method.getParameters()).subList(outputs, method.getParameterCount())) {
      types.put(parameter.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT), parameter.getType());
    }
    return types;
  }

  /**
   * The part of the call that the method takes, with tensors of rank 0 for its numbers; null if it takes
   * more.
   */
  private static OpCase narrowed(OpCase whole, Method method) {
    OpCase call = new OpCase(whole.op(), new LinkedHashMap<>(), new HashMap<>(), whole.expected());
    for (Map.Entry<String, Class<?>> parameter : parametersOf(method, whole).entrySet()) {
      String name = parameter.getKey();
      Tensor input = whole.inputs().get(name);
      if (input != null) {
        call.inputs().put(name,
                          parameter.getValue() == Tensor.class ? input : Tensor.scalar(input.dtype(), 1));
      } else if (whole.arguments().containsKey(name)) {
        call.arguments().put(name, whole.arguments().get(name));
      } else {
        return null;
      }
    }
    return call;
  }

  private static List<Tensor> invoke(Method method, OpCase call, List<Tensor> model) throws Throwable {
    List<Tensor> outputs = method.getReturnType() == void.class ? stridedLike(model) : new ArrayList<>();
    List<Object> values = new ArrayList<>(outputs);
    parametersOf(method, call)
        .forEach((name, type)
                     -> values.add(call.arguments().getOrDefault(
                         name, type == Tensor.class ? call.inputs().get(name) : 1L)));
    try {
      Object result = method.invoke(null, values.toArray());
      if (result instanceof Tensor tensor) return List.of(tensor);
      if (result == null) return outputs;
      for (RecordComponent part : result.getClass().getRecordComponents())
        outputs.add((Tensor) part.getAccessor().invoke(result));
      return outputs;
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    }
  }

  /** Outputs with a gap after each element. */
  private static List<Tensor> stridedLike(List<Tensor> models) {
    return models.stream()
        .map(model -> {
          long[] shape = Arrays.copyOf(model.shape(), model.rank() + 1);
          shape[model.rank()] = 2;
          return Tensor.zeros(model.dtype(), shape).at(-1, 0);
        })
        .toList();
  }
}
