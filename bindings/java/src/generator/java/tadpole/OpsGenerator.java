package tadpole;

import static tadpole.JavaText.*;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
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
      "import java.util.BitSet;", "import java.util.List;", "import java.util.Map;", "", "/**",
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
      if (overload.hasOptions()
          && overload.inputs().stream().anyMatch(input -> input.equals(op.packedInput()))) {
        writeBitSetMethod(overload, false);
        writeBitSetMethod(overload, true);
      }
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
    List<Parameter> parameters = overload.parameters(into);

    writeComment(overload, parameters, into, null);
    line("public static %s %s(%s%s) {".formatted(
        into ? "void" : resultType(op), methodName(op, into),
        join(parameters, parameter -> overload.javaType(parameter) + " " + variable(op, parameter)),
        overload.hasOptions() ? (parameters.isEmpty() ? "" : ", ") + className(op) + "Options options" : ""));
    Parameter mask = op.packedInput();
    if (overload.hasOptions() && mask != null && !parameters.contains(mask)) {
      line("  if (options.values.get(\"%s\") instanceof BitSet bitSet) {".formatted(mask.name()));
      writeCallWithBits(overload, into, "bitSet", "options");
      line("  }");
    }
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

  private static String methodName(Declaration op, boolean into) {
    return identifier(op.name() + (into ? "_into" : ""));
  }

  /** Its options are a variable argument, so that a null mask still chooses the method for a tensor. */
  private void writeBitSetMethod(Overload overload, boolean into) {
    Declaration op = overload.op();
    Parameter mask = op.packedInput();
    List<Parameter> parameters = overload.parameters(into);
    writeComment(overload, parameters, into, mask);
    line("public static %s %s(%s, %sOptions... options) {".formatted(
        into ? "void" : resultType(op), methodName(op, into),
        join(parameters,
             each -> (each.equals(mask) ? "BitSet" : overload.javaType(each)) + " " + variable(op, each)),
        className(op)));
    writeCallWithBits(overload, into, variable(op, mask),
                      "BitSets.optional(options, new %sOptions())".formatted(className(op)));
    line("}");
  }

  /** Calls the overload with the words of a BitSet as its mask. */
  private void writeCallWithBits(Overload overload, boolean into, String set, String options) {
    Declaration op = overload.op();
    Parameter mask = op.packedInput();
    StringBuilder others = new StringBuilder();
    for (Parameter input : overload.inputs()) {
      if (!input.equals(mask) && !overload.isNumber(input)) others.append(", ").append(variable(op, input));
    }
    line("    Map<String, Object> named = BitSets.arguments(OP_%s.declaration(), %s, %s.values);".formatted(
        op.name(), set, options));
    line("    try (Tensor bitWords = BitSets.words(%s, named%s)) {".formatted(set, others));
    if (!overload.inputs().contains(mask)) line("      named.put(\"%s\", bitWords);".formatted(mask.name()));
    line("      %s%s(%s, new %sOptions(named));".formatted(
        into ? "" : "return ", methodName(op, into),
        join(overload.parameters(into), each -> each.equals(mask) ? "bitWords" : variable(op, each)),
        className(op)));
    if (into) line("      return;");
    line("    }");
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

  private void writeComment(Overload overload, List<Parameter> parameters, boolean into, Parameter bitSet) {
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
      if (parameter.equals(bitSet)) {
        line(" * @param " + variable(op, parameter)
             + " A packed mask of one row. Bits past its end are false.");
        continue;
      }
      boolean hasTypes = parameter.kind() == Kind.INPUT && !overload.isNumber(parameter);
      line(" * @param " + variable(op, parameter) + " " + html(parameter.help())
           + (hasTypes ? " Takes " + parameter.types() + "." : ""));
    }
    if (overload.hasOptions())
      line(" * @param options The optional parameters" + (bitSet != null ? ", or nothing." : "."));
    List<Parameter> outputs = op.all(Kind.OUTPUT);
    if (!into)
      line(" * @return "
           + (outputs.size() == 1 ? html(outputs.get(0).help())
                                  : join(outputs, output -> identifier(output.name()))));
    line(" */");
  }
}
