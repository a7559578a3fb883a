package tadpole.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs other programs. */
public final class Programs {
  private Programs() {}

  public static ProcessBuilder java(List<String> arguments) {
    List<String> command =
        new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-Xcheck:jni",
                                "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
    command.addAll(arguments);
    ProcessBuilder program = new ProcessBuilder(command).redirectErrorStream(true);
    // The JVM announces these in its output.
    program.environment().keySet().removeAll(
        List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
    return program;
  }

  /** Waits for the process, which must succeed. */
  public static String outputOf(Process process) throws IOException, InterruptedException {
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), output);
    return output;
  }

  static String readelf(String option, Path library) throws IOException, InterruptedException {
    ProcessBuilder program = new ProcessBuilder("readelf", "--wide", option, library.toString());
    program.environment().put("LC_ALL", "C");
    return outputOf(program.redirectErrorStream(true).start());
  }
}
