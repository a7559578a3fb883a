package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.nio.Buffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Gives every public method a null, or something closed, in each place in turn. */
class MisuseTest extends Scoped {
  private static final Set<String> NULLABLE = Set.of("wrapAddress strides", "wrapAddress onRelease");

  private final List<AutoCloseable> opened = new ArrayList<>();

  @TempDir Path directory;

  @AfterEach
  void closeTargets() throws Exception {
    for (int index = opened.size() - 1; index >= 0; index--) opened.get(index).close();
  }

  private static List<Method> methodsOf(Class<?>... types) {
    return Stream.of(types)
        .flatMap(type -> Stream.of(type.getDeclaredMethods()))
        .filter(method -> Modifier.isPublic(method.getModifiers()))
        .filter(method -> !List.of(method.getParameterTypes()).contains(Object.class))
        .toList();
  }

  private static List<Method> everyMethod() {
    return methodsOf(Tensor.class, Ops.class, Op.class, Graph.class, GraphBuilder.class, Scope.class,
                     Device.class, Tadpole.class);
  }

  /** Values that pass the checks made in Java. */
  private Object sample(Class<?> type) {
    if (type == long.class) return 1L;
    if (type == int.class) return 0;
    if (type == double.class) return 1.0;
    if (type == boolean.class) return true;
    if (type == long[].class) return new long[] {1};
    if (type == Object[].class) return new Object[] {1};
    if (type == Tensor[].class) return new Tensor[] {counting(1)};
    if (type == BitSet.class) return new BitSet();
    if (type.getSimpleName().endsWith("Options[]")) return Array.newInstance(type.getComponentType(), 0);
    if (type.isArray()) return Array.newInstance(type.getComponentType(), 1);
    if (type == Tensor.class) return counting(1);
    if (type.getName().endsWith("Options"))
      return assertDoesNotThrow(() -> type.getConstructor().newInstance());
    if (type == Graph.class) return closedLater(GraphTest.bestTwo());
    if (type == GraphBuilder.class) return closedLater(new GraphBuilder());
    if (type == Scope.class) return closedLater(Scope.open());
    return Map
        .of(Op.class, Op.find("identity"), DType.class, DType.INT32, Device.class, Device.CPU, String.class,
            "x", Buffer.class, direct(4), Path.class, directory.resolve("file"), List.class, List.of(),
            Map.class, Map.of(), Runnable.class, (Runnable) Thread::yield)
        .get(type);
  }

  private Object closedLater(AutoCloseable resource) {
    opened.add(resource);
    return resource;
  }

  private Executable call(Method method, Object target, int place, Object misfit) {
    Object[] values = Stream.of(method.getParameterTypes()).map(this::sample).toArray();
    if (place >= 0) values[place] = misfit;
    return () -> {
      try {
        method.invoke(target, values);
      } catch (InvocationTargetException thrown) {
        throw thrown.getCause();
      }
    };
  }

  private Object targetOf(Method method) {
    return Modifier.isStatic(method.getModifiers()) ? null : sample(method.getDeclaringClass());
  }

  @Test
  void nullIsANullPointerException() {
    for (Method method : everyMethod()) {
      for (int place = 0; place < method.getParameterCount(); place++) {
        Parameter parameter = method.getParameters()[place];
        if (parameter.getType().isPrimitive()
            || NULLABLE.contains(method.getName() + " " + parameter.getName()))
          continue;
        assertThrows(NullPointerException.class, call(method, targetOf(method), place, null),
                     method + ": " + parameter.getName());
      }
    }
  }

  @Test
  void soIsANullElement() {
    Op op = Op.find("top_k");
    List<Tensor> x = List.of(floats(1));
    try (Graph graph = GraphTest.bestTwo(); GraphBuilder builder = new GraphBuilder()) {
      for (Executable call :
           List.<Executable>of(()
                                   -> op.run((Tensor) null),
                               ()
                                   -> op.runInto(Arrays.asList(null, null), x, Map.of()),
                               ()
                                   -> op.run(x, Collections.singletonMap("k", null)),
                               ()
                                   -> op.run(x, Collections.singletonMap(null, 1)),
                               ()
                                   -> graph.run((Tensor) null),
                               ()
                                   -> graph.run(Collections.singletonMap("x", null)),
                               ()
                                   -> builder.input("x", DType.INT8, 1, null),
                               () -> builder.node("add", Arrays.asList("x", null), List.of("y")))) {
        assertThrows(NullPointerException.class, call);
      }
    }
  }

  @Test
  void aClosedOperandIsAnIllegalStateException() {
    Tensor closed = counting(1);
    closed.close();
    for (Method method : methodsOf(Tensor.class, Ops.class, GraphBuilder.class)) {
      for (int place = 0; place < method.getParameterCount(); place++) {
        if (method.getParameterTypes()[place] != Tensor.class) continue;
        assertThrows(IllegalStateException.class, call(method, targetOf(method), place, closed),
                     method + ": " + place);
      }
    }
    assertClosed("where: input 'y'", () -> Ops.where(mask("1"), counting(1), closed));
    assertClosed("input 1", () -> Op.find("add").run(counting(1), closed));
  }

  @Test
  void aClosedObjectOnlyDescribesItself() throws Throwable {
    Set<String> harmless = Set.of("close", "toString", "dtype", "device", "rank", "shape", "strides", "size",
                                  "isContiguous", "isReadOnly", "isClosed", "inputs", "outputNames");
    for (Method method : methodsOf(Tensor.class, Graph.class, GraphBuilder.class)) {
      if (!(targetOf(method) instanceof AutoCloseable target)) continue;
      target.close();
      Executable call = call(method, target, -1, null);
      if (harmless.contains(method.getName())) {
        call.execute();
      } else {
        // Some look at their other arguments first.
        RuntimeException error = assertThrows(RuntimeException.class, call, method.toString());
        assertTrue(error instanceof IllegalStateException || error instanceof TadpoleException,
                   method + ": " + error);
      }
    }
  }

  @Test
  void viewsAndSiblingsOutliveTheirBase() {
    Tensor base = counting(1 << 20);
    Tensor copy = base.copy();
    Tensor view = copy.slice(0, -2, Long.MAX_VALUE);
    Ops.TopK best = Ops.topK(base, 2);
    for (Tensor tensor : List.of(copy, copy, base, best.values())) tensor.close();
    Tensor.zeros(DType.INT32, 1 << 20);
    assertArrayEquals(new int[] {(1 << 20) - 2, (1 << 20) - 1}, view.toIntArray());
    assertArrayEquals(new long[] {(1 << 20) - 1, (1 << 20) - 2}, best.indices().toLongArray());
  }
}
