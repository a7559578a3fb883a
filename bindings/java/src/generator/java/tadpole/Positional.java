package tadpole;

import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;
import tadpole.Declaration.Presence;

/**
 * The parameters that an op's methods take by position.
 *
 * @param required those that every method takes; the op's options hold all the others
 * @param numbers the inputs that may be Java numbers
 */
record Positional(Declaration op, List<Parameter> inputs, List<Parameter> arguments, List<Parameter> required,
                  List<Parameter> numbers) {
  /** From the op's line in positional.txt. An op without one takes only what it requires. */
  static Positional of(Declaration op, Properties frozen) {
    Positional positional =
        new Positional(op, new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    String line = frozen.getProperty(op.name());
    if (line == null) {
      for (Parameter parameter : op.parameters()) {
        if (isRequired(op, parameter)) positional.add(parameter, true, parameter.broadcasts());
      }
      return positional;
    }
    boolean isArgument = false;
    for (String word : line.split(" +")) {
      if (word.equals("|")) {
        isArgument = true;
      } else {
        positional.add(find(op, word.replaceAll("[?#]", ""), isArgument), !word.contains("?"),
                       word.contains("#"));
      }
    }
    return positional;
  }

  private static boolean isRequired(Declaration op, Parameter parameter) {
    if (parameter.presence() == Presence.OPTIONAL) return parameter.isArgument() && op.hasTwin(parameter);
    return parameter.presence() != Presence.DEFAULTED && parameter.kind() != Kind.OUTPUT;
  }

  private static Parameter find(Declaration op, String name, boolean isArgument) {
    for (Parameter parameter : op.parameters()) {
      if (parameter.name().equals(name)
          && (isArgument ? parameter.isArgument() : parameter.kind() == Kind.INPUT))
        return parameter;
    }
    throw new IllegalStateException(op.name() + " has lost its released parameter '" + name + "'");
  }

  private void add(Parameter parameter, boolean isRequired, boolean mayBeNumber) {
    (parameter.isArgument() ? arguments : inputs).add(parameter);
    if (isRequired) required.add(parameter);
    if (mayBeNumber && parameter.presence() != Presence.LIST) numbers.add(parameter);
  }

  List<Parameter> options() {
    return op.parameters()
        .stream()
        .filter(parameter -> parameter.kind() != Kind.OUTPUT && !required.contains(parameter))
        .toList();
  }

  /** Without and with the optional inputs, with each run of leading arguments, and with the options. */
  List<Overload> overloads() {
    List<Parameter> fewestInputs = inputs.stream().filter(required::contains).toList();
    List<Parameter> fewestArguments = arguments.stream().filter(required::contains).toList();
    List<Overload> overloads = new ArrayList<>();
    for (List<Parameter> tensors : List.of(fewestInputs, inputs).stream().distinct().toList()) {
      for (int count = fewestArguments.size(); count <= arguments.size(); count++)
        addForms(overloads, tensors, arguments.subList(0, count), false);
    }
    if (!options().isEmpty()) addForms(overloads, fewestInputs, fewestArguments, true);
    return overloads;
  }

  private void addForms(List<Overload> overloads, List<Parameter> tensors, List<Parameter> given,
                        boolean hasOptions) {
    overloads.add(new Overload(op, tensors, given, hasOptions, false, null));
    if (!hasOptions && given.isEmpty()
        && tensors.stream().anyMatch(input -> input.presence() == Presence.LIST))
      overloads.add(new Overload(op, tensors, given, false, true, null));
    List<Parameter> candidates = tensors.stream().filter(numbers::contains).toList();
    if (candidates.size() < 2) return;
    for (Parameter input : candidates) {
      Parameter beside = candidates.get(input.equals(candidates.get(0)) ? 1 : 0);
      for (String type : List.of("long", "double"))
        overloads.add(
            new Overload(op, tensors, given, hasOptions, false, new Overload.Scalar(input, type, beside)));
    }
  }
}
