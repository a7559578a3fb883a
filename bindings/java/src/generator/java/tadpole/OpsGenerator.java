package tadpole;

import static tadpole.JavaText.*;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;
import tadpole.Declaration.Presence;

/** Writes Ops.java from the declarations in the native library. */
public final class OpsGenerator {
  private static final String HEAD = String.join(
      "\n", "// Generated from the op declarations.", "package tadpole;", "", "import java.util.Arrays;",
      "import java.util.List;", "import java.util.Map;", "", "/**",
      " * A method for each op, which gives new tensors in C order. Its {@code Into} form writes to",
      " * tensors that have the results' types and shapes, and any strides; they may overlap inputs. A",
      " * negative axis or index counts from the end.", " *",
      " * <p>A number in place of a tensor takes the other operand's type, and must fit it. But a",
      " * {@code double} beside integers or bool is float64, and a {@code long} beside bool is int64.", " */",
      "public final class Ops {", "  private Ops() {}", "");

  /** The method of {@link Request} for each kind of argument. */
  private static final Map<Kind, String> WRITERS =
      Map.of(Kind.INT, "word", Kind.FLOAT, "real", Kind.BOOL, "flag", Kind.TYPE, "type");

  private final StringBuilder source = new StringBuilder(HEAD);
  private final Map<String, List<String>> enums = new HashMap<>();

  private OpsGenerator() {}

  /** The arguments are positional.txt and the file to write. */
  public static void main(String[] arguments) throws IOException {
    Files.writeString(Path.of(arguments[1]),
                      sourceFor(Op.all().stream().map(Op::declaration).toList(), Path.of(arguments[0])));
  }

  static String sourceFor(List<Declaration> ops, Path positional) throws IOException {
    Properties frozen = new Properties();
    try (Reader text = Files.newBufferedReader(positional)) {
      frozen.load(text);
    }
    OpsGenerator generator = new OpsGenerator();
    for (Declaration op : ops) generator.writeOp(op, Positional.of(op, frozen));
    return generator.source + "}\n";
  }

  private void line(String text) {
    source.append(text.isEmpty() ? "" : "  ").append(text).append('\n');
  }

  private void member(String text) {
    line("");
    text.lines().forEach(this::line);
  }

  private void writeOp(Declaration op, Positional positional) {
    member("private static final Op OP_%s = new Op(\"%s\");".formatted(op.name(), op.name()));
    for (Parameter argument : op.parameters()) {
      if (!argument.choices().isEmpty()) writeEnum(argument);
    }
    if (op.all(Kind.OUTPUT).size() > 1) member(OpTypes.results(op));
    if (!positional.options().isEmpty()) member(OpTypes.options(op, positional.options()));
    for (Overload overload : positional.overloads()) {
      writeMethod(overload, false);
      writeMethod(overload, true);
    }
  }

  private void writeEnum(Parameter choice) {
    List<String> earlier = enums.putIfAbsent(choice.choiceType(), choice.choices());
    if (earlier == null) {
      member(OpTypes.choices(choice));
    } else if (!earlier.equals(choice.choices())) {
      throw new IllegalStateException(choice.choiceType() + " is both " + earlier + " and "
                                      + choice.choices());
    }
  }

  private static String resultType(Declaration op) {
    return op.all(Kind.OUTPUT).size() == 1 ? "Tensor" : className(op);
  }

  /** An output may have an input's name. */
  private static String variable(Declaration op, Parameter parameter) {
    boolean clashes = parameter.kind() == Kind.OUTPUT
        && op.parameters().stream().filter(other -> other.name().equals(parameter.name())).count() > 1;
    return identifier(parameter.name()) + (clashes ? "Out" : "");
  }

  private void writeMethod(Overload overload, boolean into) {
    Declaration op = overload.op();
    List<Parameter> outputs = op.all(Kind.OUTPUT);
    List<Parameter> parameters = new ArrayList<>(into ? outputs : List.of());
    parameters.addAll(overload.inputs());
    parameters.addAll(overload.arguments());

    writeComment(overload, parameters, into);
    line("public static %s %s(%s%s) {".formatted(
        into ? "void" : resultType(op), identifier(op.name() + (into ? "_into" : "")),
        join(parameters, parameter -> overload.javaType(parameter) + " " + variable(op, parameter)),
        overload.hasOptions() ? (parameters.isEmpty() ? "" : ", ") + className(op) + "Options options" : ""));
    line("  try (Request request = new Request()) {");
    writeInputs(overload);
    if (overload.hasOptions()) {
      writeOptions(overload);
    } else {
      for (Kind kind : List.of(Kind.INT, Kind.FLOAT, Kind.BOOL, Kind.TYPE)) writeArguments(overload, kind);
      line("    request.noNames();");
    }
    if (into) {
      line("    request.word(%d);".formatted(outputs.size()));
      for (Parameter output : outputs)
        line("    request.output(%s, %s);".formatted(variable(op, output), label(op, output)));
      line("    OP_%s.callInto(request);".formatted(op.name()));
    } else if (outputs.size() == 1) {
      line("    return OP_%s.call(request)[0];".formatted(op.name()));
    } else {
      line("    Tensor[] results = OP_%s.call(request);".formatted(op.name()));
      line("    return new %s(%s);".formatted(
          resultType(op), join(outputs, output -> "results[" + outputs.indexOf(output) + "]")));
    }
    line("  }");
    line("}");
  }

  /** How errors name an operand. */
  private static String label(Declaration op, Parameter operand) {
    return "\"%s: %s '%s'\"".formatted(op.name(), operand.kind() == Kind.INPUT ? "input" : "output",
                                       operand.name());
  }

  private void writeInputs(Overload overload) {
    Declaration op = overload.op();
    long single = overload.inputs().stream().filter(input -> input.presence() != Presence.LIST).count();
    line("    request.word(%d);".formatted(single));
    for (Parameter input : overload.inputs()) {
      String name = identifier(input.name());
      if (overload.isNumber(input)) {
        Parameter other = overload.scalar().beside();
        line("    Scalars.beside(request, %s, %s, %s);".formatted(name, identifier(other.name()),
                                                                  label(op, other)));
      } else if (input.presence() == Presence.LIST) {
        line("    request.moreInputs(%s, %s);".formatted(
            overload.spreadsInputs() ? "Arrays.asList(" + name + ")" : name, label(op, input)));
      } else {
        line("    request.input(%s, %s);".formatted(name, label(op, input)));
      }
    }
  }

  /** Beside options, the required arguments go by name too. */
  private void writeOptions(Overload overload) {
    StringBuilder calls =
        new StringBuilder("    request.noLists().arguments(OP_%s::declaration, options.values)".formatted(
            overload.op().name()));
    for (Parameter argument : overload.arguments())
      calls.append(".argument(\"%s\", %s)".formatted(argument.name(), identifier(argument.name())));
    line(calls + ".namedInputs(options.values);");
  }

  private void writeArguments(Overload overload, Kind kind) {
    List<Parameter> passed = overload.passed(kind);
    List<Parameter> lists = passed.stream().filter(argument -> argument.presence() == Presence.LIST).toList();
    StringBuilder calls = new StringBuilder("    request.word(" + (passed.size() - lists.size()));
    for (Parameter list : lists) calls.append(" + (long) ").append(identifier(list.name())).append(".length");
    calls.append(")");
    String writer = WRITERS.get(kind);
    for (Parameter argument : passed) {
      if (lists.contains(argument)) {
        calls.append(".list(%s, \"%s\", %s, \"%s\")".formatted(identifier(argument.name()), argument.name(),
                                                               identifier(lists.get(0).name()),
                                                               lists.get(0).name()));
      } else {
        calls.append(".%s(%s)".formatted(writer,
                                         overload.arguments().contains(argument)
                                             ? identifier(argument.name())
                                             : literal(argument.defaultValue())));
      }
    }
    line(calls + ";");
  }

  private void writeComment(Overload overload, List<Parameter> parameters, boolean into) {
    Declaration op = overload.op();
    List<Parameter> defaults =
        op.parameters()
            .stream()
            .filter(
                parameter -> parameter.presence() == Presence.DEFAULTED && !parameters.contains(parameter))
            .toList();
    line("");
    line("/**");
    line(" * " + html(op.summary()));
    if (!defaults.isEmpty() && !overload.hasOptions()) {
      line(" * Here "
           + join(
               defaults,
               argument
               -> "{@code %s = %s}".formatted(identifier(argument.name()), literal(argument.defaultValue())))
           + ".");
    }
    line(" *");
    for (Parameter parameter : parameters) {
      boolean hasTypes = parameter.kind() == Kind.INPUT && !overload.isNumber(parameter);
      line(" * @param " + variable(op, parameter) + " " + html(parameter.help())
           + (hasTypes ? " Takes " + parameter.types() + "." : ""));
    }
    if (overload.hasOptions()) line(" * @param options The optional parameters.");
    List<Parameter> outputs = op.all(Kind.OUTPUT);
    if (!into)
      line(" * @return "
           + (outputs.size() == 1 ? html(outputs.get(0).help())
                                  : join(outputs, output -> identifier(output.name()))));
    line(" */");
  }
}
