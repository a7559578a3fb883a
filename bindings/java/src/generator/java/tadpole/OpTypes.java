package tadpole;

import static tadpole.JavaText.*;

import java.util.List;
import java.util.Locale;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;
import tadpole.Declaration.Presence;

/** The source of the types inside Ops: records of results, options, and the enums of named choices. */
final class OpTypes {
  private OpTypes() {}

  static String results(Declaration op) {
    List<Parameter> outputs = op.all(Kind.OUTPUT);
    StringBuilder text = new StringBuilder("/**\n * The results of {@code " + op.name() + "}.\n *\n");
    for (Parameter output : outputs)
      text.append(" * @param %s %s\n".formatted(identifier(output.name()), html(output.help())));
    text.append(" */\npublic record %s(%s) implements AutoCloseable {\n".formatted(
        className(op), join(outputs, output -> "Tensor " + identifier(output.name()))));
    text.append("  /** Closes each tensor. */\n  @Override\n  public void close() {\n");
    for (Parameter output : outputs) text.append("    %s.close();\n".formatted(identifier(output.name())));
    return text + "  }\n}";
  }

  static String options(Declaration op, List<Parameter> options) {
    String name = className(op) + "Options";
    StringBuilder text = new StringBuilder();
    text.append(
        "/** The optional parameters of {@code %s}. Each method returns a changed copy. */\n".formatted(
            op.name()));
    text.append(
        "public static final class %s {\n  private final Map<String, Object> values;\n\n".formatted(name));
    text.append("  /** Leaves every parameter at its default. */\n");
    text.append("  public %s() {\n    this(Map.of());\n  }\n\n".formatted(name));
    text.append(
        "  private %s(Map<String, Object> values) {\n    this.values = values;\n  }\n".formatted(name));
    for (Parameter option : options) {
      text.append(setter(name, option, type(option)));
      if (!option.choices().isEmpty()) text.append(setter(name, option, option.choiceType()));
      if (option.equals(op.packedInput())) text.append(bitSetSetter(name, option));
    }
    return text + "}";
  }

  private static String setter(String owner, Parameter option, String type) {
    String name = identifier(option.name());
    boolean isEnum = type.equals(option.choiceType());
    String comment = html(option.help());
    if (option.kind() == Kind.INPUT) comment += " Takes " + option.types() + ".";
    if (option.presence() == Presence.DEFAULTED) {
      comment += " The default is {@code %s}.".formatted(
          isEnum ? constant(option.choices().get(((Long) option.defaultValue()).intValue()))
                 : literal(option.defaultValue()));
    }
    return "\n  /** %s */\n  public %s %s(%s %s) {\n".formatted(comment, owner, name, type, name)
        + "    return new %s(Op.with(this.values, \"%s\", %s));\n  }\n".formatted(owner, option.name(), name);
  }

  private static String bitSetSetter(String owner, Parameter option) {
    return ("\n  /** The same as a packed mask, which every row shares. The set is copied. */\n"
            + "  public %1$s %2$s(BitSet %2$s) {\n"
            + "    return new %1$s(Op.with(this.values, \"%3$s\", %2$s.clone()));\n  }\n")
        .formatted(owner, identifier(option.name()), option.name());
  }

  static String choices(Parameter choice) {
    StringBuilder text = new StringBuilder(
        "/** The choices for {@code %s}. Later releases may add some. */\npublic enum %s {\n".formatted(
            choice.name(), choice.choiceType()));
    for (String word : choice.choices()) {
      text.append("  /** {@code %s}, or the number %d. */\n  %s,\n".formatted(
          word, choice.choices().indexOf(word), constant(word)));
    }
    return text + "}";
  }

  private static String constant(String word) {
    return word.toUpperCase(Locale.ROOT);
  }
}
