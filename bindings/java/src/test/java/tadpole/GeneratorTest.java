package tadpole;

import static org.junit.jupiter.api.Assertions.*;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;
import tadpole.Declaration.Presence;

class GeneratorTest {
  private static final Path POSITIONAL =
      Path.of(System.getProperty("tadpole.test.root"), "bindings/java/src/generator/positional.txt");

  @TempDir Path directory;

  private static Parameter parameter(Kind kind, String name, Presence presence, Object value,
                                     String... words) {
    return new Parameter(kind, name, "Help.", "any type", presence, kind == Kind.INPUT, value, "Flavour",
                         List.of(words));
  }

  /** Gains a parameter of each kind, and an input as the twin of each argument, which becomes optional. */
  private static Declaration grown(Declaration op) {
    List<Parameter> parameters = new ArrayList<>();
    List<Parameter> gained = new ArrayList<>();
    for (Parameter old : op.parameters()) {
      boolean gainsTwin = old.kind() == Kind.INT && old.presence() == Presence.REQUIRED && !op.hasTwin(old);
      if (gainsTwin) gained.add(parameter(Kind.INPUT, old.name(), Presence.OPTIONAL, null));
      parameters.add(gainsTwin ? parameter(Kind.INT, old.name(), Presence.OPTIONAL, null) : old);
    }
    gained.add(parameter(Kind.INPUT, "new_input", Presence.OPTIONAL, null));
    gained.add(parameter(Kind.INT, "flavour", Presence.DEFAULTED, 0L, "plain", "very_salty"));
    gained.add(parameter(Kind.FLOAT, "default", Presence.DEFAULTED, 0.5));
    gained.add(parameter(Kind.BOOL, "new_flag", Presence.DEFAULTED, false));
    gained.add(parameter(Kind.TYPE, "new_type", Presence.OPTIONAL, null));
    parameters.addAll(gained);
    return new Declaration(op.name(), op.summary(), parameters);
  }

  /** The signature and body of each method of Ops. */
  private static List<String> methods(String source) {
    return Pattern.compile("(?ms)^  public static (?!final class).*?^  }$")
        .matcher(source)
        .results()
        .map(MatchResult::group)
        .toList();
  }

  @Test
  void opsThatGainParametersKeepEveryMethodAndGainOnlyOptions() throws IOException {
    List<Declaration> ops = Op.all().stream().map(Op::declaration).toList();
    List<String> before = methods(OpsGenerator.sourceFor(ops, POSITIONAL));
    String source = OpsGenerator.sourceFor(ops.stream().map(GeneratorTest::grown).toList(), POSITIONAL);
    List<String> after = new ArrayList<>(methods(source));
    assertEquals(Ops.class.getDeclaredMethods().length, before.size());
    for (String method : before) assertTrue(after.remove(method), method);
    for (String method : after) assertTrue(method.contains("Options options)"), method);

    String use =
        "class Use { Object use(tadpole.Tensor x) { return tadpole.Ops.gather(x, x, new tadpole.Ops.GatherOptions()"
        + ".axis(-7).newInput(x).flavour(tadpole.Ops.Flavour.VERY_SALTY).default_(1).newFlag(true)); } }";
    assertEquals(0,
                 ToolProvider.findFirst("javac").orElseThrow().run(
                     System.out, System.out, "-cp", System.getProperty("tadpole.test.jar"),
                     Files.writeString(directory.resolve("Ops.java"), source).toString(),
                     Files.writeString(directory.resolve("Use.java"), use).toString()));
  }

  @Test
  void anOpThatLosesAReleasedParameterFailsTheBuild() {
    Declaration gather = Op.find("gather").declaration();
    List<Parameter> rest =
        gather.parameters().stream().filter(parameter -> !parameter.name().equals("axis")).toList();
    assertEquals(
        "gather has lost its released parameter 'axis'",
        assertThrows(IllegalStateException.class,
                     () -> OpsGenerator.sourceFor(List.of(new Declaration("gather", "", rest)), POSITIONAL))
            .getMessage());
  }
}
