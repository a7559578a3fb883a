package tadpole;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;
import tadpole.Declaration.Presence;

/** Writes Ops.java from the declarations in the native library. */
public final class OpsGenerator {
  private static final String HEAD = String.join(
      "\n", "// Generated from the op declarations.", "package tadpole;", "", "/**",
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

  private OpsGenerator() {}

  /** The one argument is the file to write. */
  public static void main(String[] arguments) throws IOException {
    OpsGenerator generator = new OpsGenerator();
    for (Op op : Op.all()) generator.writeOp(Declaration.of(op));
    Path file = Path.of(arguments[0]).toAbsolutePath();
    Files.createDirectories(file.getParent());
    Files.writeString(file, generator.source.append("}\n"));
  }

  private void line(String text) {
    source.append(text.isEmpty() ? "" : "  ").append(text).append('\n');
  }

  private void writeOp(Declaration op) {
    line("");
    line("private static final Op OP_%s = new Op(\"%s\");".formatted(op.name(), op.name()));
    if (op.all(Kind.OUTPUT).size() > 1) writeResults(op);
    for (Overload overload : Overload.of(op)) {
      writeMethod(overload, false);
      writeMethod(overload, true);
    }
  }

  private static String resultType(Declaration op) {
    return op.all(Kind.OUTPUT).size() == 1 ? "Tensor"
                                           : Declaration.capitalized(Declaration.camelCase(op.name()));
  }

  private void writeResults(Declaration op) {
    List<Parameter> outputs = op.all(Kind.OUTPUT);
    line("");
    line("/**");
    line(" * The results of {@code %s}.".formatted(op.name()));
    line(" *");
    for (Parameter output : outputs) line(" * @param " + output.javaName() + " " + html(output.help()));
    line(" */");
    line("public record %s(%s) implements AutoCloseable {".formatted(
        resultType(op), join(outputs, output -> "Tensor " + output.javaName())));
    line("  /** Closes each tensor. */");
    line("  @Override");
    line("  public void close() {");
    for (Parameter output : outputs) line("    " + output.javaName() + ".close();");
    line("  }");
    line("}");
  }

  /** An output may have an input's name. */
  private static String variable(Declaration op, Parameter parameter) {
    boolean clashes = parameter.kind() == Kind.OUTPUT
        && op.parameters().stream().filter(other -> other.name().equals(parameter.name())).count() > 1;
    return parameter.javaName() + (clashes ? "Out" : "");
  }

  private void writeMethod(Overload overload, boolean into) {
    Declaration op = overload.op();
    List<Parameter> outputs = op.all(Kind.OUTPUT);
    List<Parameter> parameters = new ArrayList<>(into ? outputs : List.of());
    parameters.addAll(overload.inputs());
    parameters.addAll(overload.arguments());

    writeComment(overload, parameters, into);
    line("public static %s %s%s(%s) {".formatted(
        into ? "void" : resultType(op), Declaration.camelCase(op.name()), into ? "Into" : "",
        join(parameters, parameter -> overload.javaType(parameter) + " " + variable(op, parameter))));
    line("  try (Request request = new Request()) {");
    writeInputs(overload);
    for (Kind kind : List.of(Kind.INT, Kind.FLOAT, Kind.BOOL, Kind.TYPE)) writeArguments(overload, kind);
    line("    request.word(0); // no named arguments");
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
    line("    request.word(%d);".formatted(overload.inputs().size()));
    for (Parameter input : overload.inputs()) {
      if (input.equals(overload.number())) {
        Parameter other = overload.besideNumber();
        line("    Scalars.beside(request, %s, %s, %s);".formatted(input.javaName(), other.javaName(),
                                                                  label(overload.op(), other)));
      } else {
        line("    request.input(%s, %s);".formatted(input.javaName(), label(overload.op(), input)));
      }
    }
  }

  private void writeArguments(Overload overload, Kind kind) {
    List<Parameter> passed = overload.passed(kind);
    List<Parameter> lists = passed.stream().filter(argument -> argument.presence() == Presence.LIST).toList();
    StringBuilder calls = new StringBuilder("    request.word(" + (passed.size() - lists.size()));
    for (Parameter list : lists) calls.append(" + (long) ").append(list.javaName()).append(".length");
    calls.append(")");
    String writer = WRITERS.get(kind);
    for (Parameter argument : passed) {
      if (lists.contains(argument)) {
        calls.append(".list(%s, \"%s\", %s, \"%s\")".formatted(argument.javaName(), argument.name(),
                                                               lists.get(0).javaName(), lists.get(0).name()));
      } else {
        calls.append(".%s(%s)".formatted(
            writer, overload.arguments().contains(argument) ? argument.javaName() : argument.defaultValue()));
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
    if (!defaults.isEmpty()) {
      line(" * Here "
           + join(defaults,
                  argument -> "{@code %s = %s}".formatted(argument.javaName(), argument.defaultValue()))
           + ".");
    }
    line(" *");
    for (Parameter parameter : parameters) {
      boolean hasTypes = parameter.kind() == Kind.INPUT && !parameter.equals(overload.number());
      line(" * @param " + variable(op, parameter) + " " + html(parameter.help())
           + (hasTypes ? " Takes " + parameter.types() + "." : ""));
    }
    List<Parameter> outputs = op.all(Kind.OUTPUT);
    if (!into)
      line(" * @return "
           + (outputs.size() == 1 ? html(outputs.get(0).help()) : join(outputs, Parameter::javaName)));
    line(" */");
  }

  private static String html(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("*/", "*&#47;")
        .replace("@", "&#64;")
        .replaceAll("`([^`]*)`", "<code>$1</code>");
  }

  private static String join(List<Parameter> parameters, Function<Parameter, String> text) {
    return parameters.stream().map(text).collect(Collectors.joining(", "));
  }
}
