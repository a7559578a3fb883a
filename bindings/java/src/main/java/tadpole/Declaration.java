package tadpole;

import java.util.ArrayList;
import java.util.List;

/** An op as the native library declares it. */
record Declaration(String name, String summary, List<Parameter> parameters) {
  /** jni/ops.cpp sends these by name. */
  enum Kind { INPUT, OUTPUT, INT, FLOAT, BOOL, TYPE }

  /** jni/ops.cpp sends these by name. */
  enum Presence { REQUIRED, DEFAULTED, OPTIONAL, LIST }

  /**
   * {@code defaultValue} means something only if the parameter is defaulted. A named choice has words, whose
   * positions are their numbers.
   */
  record Parameter(Kind kind, String name, String help, String types, Presence presence, boolean broadcasts,
                   Object defaultValue, String choiceType, List<String> choices) {
    boolean isArgument() {
      return kind != Kind.INPUT && kind != Kind.OUTPUT;
    }
  }

  static Declaration read(long op) {
    Reply reply = new Reply(Native.describeOp(op));
    Declaration declaration = new Declaration(reply.text(), reply.text(), new ArrayList<>());
    for (String next = reply.text(); next != null; next = reply.text()) {
      Kind kind = Kind.valueOf(next);
      declaration.parameters.add(new Parameter(kind, reply.text(), reply.text(), reply.text(),
                                               Presence.valueOf(reply.text()), reply.word() != 0,
                                               readDefault(reply, kind), reply.text(), readWords(reply)));
    }
    return declaration;
  }

  private static Object readDefault(Reply reply, Kind kind) {
    long integer = reply.word();
    double real = Double.longBitsToDouble(reply.word());
    boolean flag = reply.word() != 0;
    DType type = reply.type();
    if (kind == Kind.INT) return integer;
    if (kind == Kind.FLOAT) return real;
    return kind == Kind.BOOL ? flag : type;
  }

  private static List<String> readWords(Reply reply) {
    List<String> words = new ArrayList<>();
    for (String word = reply.text(); word != null; word = reply.text()) words.add(word);
    return words;
  }

  List<Parameter> all(Kind kind) {
    return parameters.stream().filter(parameter -> parameter.kind == kind).toList();
  }

  boolean hasArgument(String argument) {
    return parameters.stream().anyMatch(
        parameter -> parameter.isArgument() && parameter.name.equals(argument));
  }

  /** The input that {@code packed} describes, which is the mask or else the first; null if there is none. */
  Parameter packedInput() {
    if (!hasArgument("packed") || !hasArgument("bit_offset")) return null;
    List<Parameter> inputs = all(Kind.INPUT);
    return inputs.stream()
        .filter(input -> input.name.equals("mask"))
        .findFirst()
        .orElse(inputs.isEmpty() ? null : inputs.get(0));
  }

  /** Whether an input and an argument are two ways to give this value. */
  boolean hasTwin(Parameter parameter) {
    for (Parameter other : parameters) {
      if (other.name.equals(parameter.name)
          && (parameter.isArgument() ? other.kind == Kind.INPUT : other.isArgument()))
        return true;
    }
    return false;
  }

  /** The number of a word or an enum constant, if the argument is a named choice; otherwise the value. */
  Object numberOfChoice(String argument, Object value) {
    for (Parameter parameter : parameters) {
      if (!parameter.name.equals(argument) || parameter.choices.isEmpty()) continue;
      for (int number = 0; number < parameter.choices.size(); number++) {
        String word = parameter.choices.get(number);
        if (value instanceof Enum<?> constant ? names(constant, parameter.choiceType, word)
                                              : word.equals(value))
          return number;
      }
      throw TadpoleException.invalid("%s: argument '%s' is %s '%s'; expected a %s, or one of %s".formatted(
          name, argument, value.getClass().getSimpleName(), Native.printable(value), parameter.choiceType,
          String.join(", ", parameter.choices)));
    }
    return value;
  }

  private static boolean names(Enum<?> constant, String type, String word) {
    return constant.getDeclaringClass().getSimpleName().equals(type)
        && constant.name().equalsIgnoreCase(word);
  }
}
