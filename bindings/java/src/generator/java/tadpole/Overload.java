package tadpole;

import java.util.ArrayList;
import java.util.List;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;
import tadpole.Declaration.Presence;

/**
 * One choice of parameters for an op's method.
 *
 * @param spreadsInputs whether a list of inputs comes as variable arguments
 * @param scalar the input that is a Java number, or null
 */
record Overload(Declaration op, List<Parameter> inputs, List<Parameter> arguments, boolean hasOptions,
                boolean spreadsInputs, Scalar scalar) {
  /** An input given as a {@code long} or a {@code double}, and the tensor whose type it takes. */
  record Scalar(Parameter input, String type, Parameter beside) {}

  /** All but the options. An Into form takes its outputs first. */
  List<Parameter> parameters(boolean into) {
    List<Parameter> parameters = new ArrayList<>(into ? op.all(Kind.OUTPUT) : List.of());
    parameters.addAll(inputs);
    parameters.addAll(arguments);
    return parameters;
  }

  boolean isNumber(Parameter parameter) {
    return scalar != null && scalar.input.equals(parameter);
  }

  String javaType(Parameter parameter) {
    if (isNumber(parameter)) return scalar.type;
    if (parameter.presence() != Presence.LIST) return JavaText.type(parameter);
    if (parameter.kind() == Kind.INPUT) return spreadsInputs ? "Tensor..." : "List<Tensor>";
    return arguments.size() == 1 && !hasOptions ? "long..." : "long[]";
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
