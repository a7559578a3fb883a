package tadpole;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;
import tadpole.Declaration.Presence;

/**
 * As much of a case as one method of Ops takes. Its numbers are 1, and what the case omits is the default.
 */
final class TypedCall {
  private final Method method;
  private final OpCase call;
  private final List<Object> values = new ArrayList<>();
  private final Map<String, Object> inputs = new HashMap<>();
  private final Map<String, Object> arguments = new HashMap<>();

  /** The method, and those that set its options. */
  final List<Method> used = new ArrayList<>();

  private TypedCall(Method method, OpCase call) {
    this.method = method;
    this.call = call;
    used.add(method);
  }

  /** Null if the method needs something that the case lacks. Choices go as enums or as numbers. */
  static TypedCall of(Method method, OpCase call, boolean withEnums) throws ReflectiveOperationException {
    TypedCall typed = new TypedCall(method, call);
    int outputs = typed.isInto() ? call.expected().size() : 0;
    for (var parameter : Arrays.asList(method.getParameters()).subList(outputs, method.getParameterCount())) {
      Class<?> type = parameter.getType();
      if (type.getSimpleName().endsWith("Options[]")) {
        Object options = Array.newInstance(type.getComponentType(), 1);
        Array.set(options, 0, typed.options(type.getComponentType(), withEnums));
        typed.values.add(options);
        continue;
      }
      Object value = type.getName().endsWith("Options") ? typed.options(type, withEnums)
                                                        : typed.take(parameter.getName(), type);
      if (value == null) return null;
      typed.values.add(value);
    }
    return typed;
  }

  private boolean isInto() {
    return method.getReturnType() == void.class;
  }

  private Object options(Class<?> type, boolean withEnums) throws ReflectiveOperationException {
    Object options = type.getConstructor().newInstance();
    List<Method> setters = new ArrayList<>(List.of(type.getDeclaredMethods()));
    // Of two setters of one name the last wins, so those for inputs go last, and a BitSet's after a tensor's.
    setters.sort(Comparator.comparing(
        setter -> List.of(Tensor.class, BitSet.class).indexOf(setter.getParameterTypes()[0])));
    for (Method setter : setters) {
      if (setter.getReturnType() != type) continue;
      Class<?> taken = setter.getParameterTypes()[0];
      Parameter declared = declared(setter.getName(), isInput(taken));
      if (!declared.choices().isEmpty() && taken.isEnum() != withEnums) continue;
      Object value = take(setter.getName(), taken);
      if (value == null) continue;
      options = setter.invoke(options, value);
      used.add(setter);
    }
    return options;
  }

  private static boolean isInput(Class<?> type) {
    return type == Tensor.class || type == BitSet.class;
  }

  private Parameter declared(String javaName, boolean isInput) {
    for (Parameter parameter : call.op().declaration().parameters()) {
      if (JavaText.identifier(parameter.name()).equals(javaName)
          && (isInput ? parameter.kind() == Kind.INPUT : parameter.isArgument()))
        return parameter;
    }
    return null;
  }

  private Object take(String javaName, Class<?> type) {
    Parameter argument = isInput(type) ? null : declared(javaName, false);
    if (argument != null) return takeArgument(argument, type);
    String name = declared(javaName, true).name();
    Object value = call.inputs().get(name);
    if (value == null) return null;
    if (type == BitSet.class) return takeBits(name, (Tensor) value);
    inputs.put(name, type.isPrimitive() ? Tensor.scalar(numberType(name, type), 1) : value);
    if (type.isPrimitive()) return 1L;
    return type == Tensor[].class ? ((List<?>) value).toArray(new Tensor[0]) : value;
  }

  /** Null unless the mask is one packed row. */
  private BitSet takeBits(String name, Tensor mask) {
    if (!Boolean.TRUE.equals(call.arguments().get("packed")) || mask.rank() != 1) return null;
    inputs.put(name, mask);
    return BitSet.valueOf(Checks.bytesOf(mask));
  }

  private Object takeArgument(Parameter argument, Class<?> type) {
    boolean isOverridden = call.inputs().containsKey(argument.name());
    Object value = call.arguments().getOrDefault(
        argument.name(),
        argument.presence() == Presence.DEFAULTED || isOverridden ? argument.defaultValue() : null);
    if (value == null) return null;
    arguments.put(argument.name(), value);
    return argument.choices().isEmpty() || !type.isEnum()
        ? value
        : type.getEnumConstants()[((Long) value).intValue()];
  }

  private DType numberType(String name, Class<?> type) {
    for (Parameter other : call.op().declaration().all(Kind.INPUT)) {
      if (!other.broadcasts() || other.name().equals(name)) continue;
      DType beside = ((Tensor) call.inputs().get(other.name())).dtype();
      if (type == double.class) return beside.isFloat() ? beside : DType.FLOAT64;
      return beside == DType.BOOL ? DType.INT64 : beside;
    }
    throw new IllegalStateException(method + " has no tensor beside its number");
  }

  /** Whether the case's expected results are this call's. */
  boolean isWhole() {
    return inputs.equals(call.inputs()) && arguments.keySet().containsAll(call.arguments().keySet());
  }

  List<Tensor> runByName() {
    return new OpCase(call.op(), inputs, arguments, null, null, null, 0, 0).runByName();
  }

  /** The outputs of an Into form have the types and shapes of the model. */
  List<Tensor> run(List<Tensor> model) throws ReflectiveOperationException {
    List<Tensor> outputs = isInto() ? Checks.stridedLike(model) : new ArrayList<>();
    List<Object> all = new ArrayList<>(outputs);
    all.addAll(values);
    Object result = method.invoke(null, all.toArray());
    if (result instanceof Tensor tensor) return List.of(tensor);
    if (result == null) return outputs;
    for (RecordComponent part : result.getClass().getRecordComponents())
      outputs.add((Tensor) part.getAccessor().invoke(result));
    return outputs;
  }
}
