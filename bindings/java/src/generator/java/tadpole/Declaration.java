package tadpole;

import java.util.ArrayList;
import java.util.List;

/** An op as the native library declares it. */
record Declaration(String name, String summary, List<Parameter> parameters) {
  /** In the C API's order. */
  enum Kind { INPUT, OUTPUT, INT, FLOAT, BOOL, TYPE }

  /** In the C API's order. */
  enum Presence { REQUIRED, DEFAULTED, OPTIONAL, LIST }

  /** {@code defaultValue} is Java source, and means something only if the parameter is defaulted. */
  record Parameter(Kind kind, String name, String help, String types, Presence presence, boolean broadcasts,
                   String defaultValue) {
    boolean isArgument() {
      return kind.compareTo(Kind.INT) >= 0;
    }

    String javaName() {
      return camelCase(name);
    }
  }

  static Declaration of(Op op) {
    Reply reply = new Reply(Native.describeOp(op.handle()));
    Declaration declaration = new Declaration(reply.text(), reply.text(), new ArrayList<>());
    for (Kind kind : Kind.values()) {
      for (int left = reply.count(); left > 0; left--) {
        declaration.parameters.add(new Parameter(kind, reply.text(), reply.text(), reply.text(),
                                                 Presence.values()[reply.count()], reply.word() != 0,
                                                 readDefault(reply, kind)));
      }
    }
    return declaration;
  }

  private static String readDefault(Reply reply, Kind kind) {
    long integer = reply.word();
    double real = Double.longBitsToDouble(reply.word());
    boolean flag = reply.word() != 0;
    DType type = reply.type();
    if (kind == Kind.INT) return integer + (integer == (int) integer ? "" : "L");
    if (kind == Kind.FLOAT)
      return Double.isFinite(real) ? Double.toString(real)
                                   : (Double.isNaN(real) ? 0 : Math.signum(real)) + " / 0";
    if (kind == Kind.BOOL) return Boolean.toString(flag);
    return type == null ? "null" : "DType." + type.name();
  }

  static String camelCase(String name) {
    StringBuilder joined = new StringBuilder();
    for (String word : name.split("_+")) joined.append(joined.isEmpty() ? word : capitalized(word));
    return joined.toString();
  }

  static String capitalized(String word) {
    return Character.toUpperCase(word.charAt(0)) + word.substring(1);
  }

  List<Parameter> all(Kind kind) {
    return parameters.stream().filter(parameter -> parameter.kind == kind).toList();
  }

  /** Whether an input and an argument are two ways to give this value. */
  boolean hasTwin(Parameter parameter) {
    return parameters.stream().anyMatch(
        other
        -> other.name.equals(parameter.name)
            && (parameter.isArgument() ? other.kind == Kind.INPUT : other.isArgument()));
  }
}
