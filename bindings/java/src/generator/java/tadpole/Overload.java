package tadpole;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;
import tadpole.Declaration.Presence;

/**
 * One choice of parameters for an op's method.
 *
 * @param number the input that is a Java number, or null
 * @param numberType {@code long} or {@code double}
 */
record Overload(Declaration op, List<Parameter> inputs, List<Parameter> arguments, Parameter number,
                String numberType) {
  /**
   * Without and with the optional inputs; with each run of leading arguments; and with a number for each
   * input that broadcasts. An input that only repeats an argument is left to calls by name.
   */
  static List<Overload> of(Declaration op) {
    List<Parameter> inputs = op.all(Kind.INPUT).stream().filter(input -> !op.hasTwin(input)).toList();
    List<Parameter> requiredInputs =
        inputs.stream().filter(input -> input.presence() == Presence.REQUIRED).toList();
    List<Parameter> arguments = op.parameters()
                                    .stream()
                                    .filter(Parameter::isArgument)
                                    .sorted(Comparator.comparing(argument -> !isNeeded(op, argument)))
                                    .toList();
    int needed = (int) arguments.stream().filter(argument -> isNeeded(op, argument)).count();

    List<Overload> overloads = new ArrayList<>();
    for (List<Parameter> tensors : List.of(requiredInputs, inputs).stream().distinct().toList()) {
      for (int count = needed; count <= arguments.size(); count++) {
        List<Parameter> given = arguments.subList(0, count);
        overloads.add(new Overload(op, tensors, given, null, null));
        for (Parameter input : tensors) {
          if (!input.broadcasts()) continue;
          for (String type : List.of("long", "double"))
            overloads.add(new Overload(op, tensors, given, input, type));
        }
      }
    }
    return overloads;
  }

  private static boolean isNeeded(Declaration op, Parameter argument) {
    if (argument.presence() == Presence.OPTIONAL) return op.hasTwin(argument);
    return argument.presence() != Presence.DEFAULTED;
  }

  /** The tensor whose type the number takes. */
  Parameter besideNumber() {
    return inputs.stream()
        .filter(input -> input.broadcasts() && !input.equals(number))
        .findFirst()
        .orElseThrow();
  }

  String javaType(Parameter parameter) {
    if (parameter.presence() == Presence.LIST) return arguments.size() == 1 ? "long..." : "long[]";
    if (!parameter.isArgument()) return parameter.equals(number) ? numberType : "Tensor";
    return Map.of(Kind.INT, "long", Kind.FLOAT, "double", Kind.BOOL, "boolean", Kind.TYPE, "DType")
        .get(parameter.kind());
  }

  /**
   * The C API's list of one kind: up to the last argument that is given, with defaults for those before it.
   */
  List<Parameter> passed(Kind kind) {
    List<Parameter> declared = op.all(kind);
    int end = declared.size();
    while (end > 0 && !arguments.contains(declared.get(end - 1))) end--;
    return declared.subList(0, end);
  }
}
