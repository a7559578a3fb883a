package tadpole.packaging;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each case runs {@link Probe} in a JVM of its own. */
class NativeLoaderTest {
  @TempDir Path temporary;
  @TempDir Path other;

  private ProcessBuilder probe(String argument, String... options) throws Exception {
    Path probeClasses = Path.of(Probe.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    List<String> arguments = new ArrayList<>(List.of(
        "-Djava.io.tmpdir=" + temporary, "-Dtadpole.test.ops=" + System.getProperty("tadpole.test.ops")));
    arguments.addAll(List.of(options));
    arguments.addAll(List.of("-cp", BuiltJar.FILE + ":" + probeClasses, Probe.class.getName(), argument));
    return Programs.java(arguments);
  }

  private String run(String argument, String... options) throws Exception {
    return Programs.outputOf(probe(argument, options).start());
  }

  private void assertExplainedTwice(String words, String... options) throws Exception {
    String output = run("twice", options);
    assertEquals(2, output.lines().filter(line -> line.contains(words)).count(), output);
  }

  @AfterEach
  void leavesNoLitter() {
    assertEquals(List.of(), List.of(temporary.toFile().list()));
  }

  @Test
  void severalJvmsWithSeveralClassLoadersEach() throws Exception {
    List<Process> jvms = List.of(probe("3").start(), probe("2").start(), probe("1").start());
    for (int i = 0; i < 3; ++i) assertEquals(Probe.RESULT.repeat(3 - i), Programs.outputOf(jvms.get(i)));
  }

  @Test
  void bindsOnlyToGlibcAndItsOwnLibrariesAndSearchesNoDeletedDirectory() throws Exception {
    ProcessBuilder program = probe("1");
    program.environment().put("LD_PRELOAD",
                              "libtbb.so.12 libhwy.so.1 libminizip.so.1 libz.so.1 libstdc++.so.6 "
                                  + System.getProperty("tadpole.test.installed"));
    program.environment().put("LD_DEBUG", "bindings,files");
    program.environment().put("LD_DEBUG_OUTPUT", other.resolve("log").toString());
    Process jvm = program.start();
    assertEquals(Probe.RESULT, Programs.outputOf(jvm));

    String log = Files.readString(other.resolve("log." + jvm.pid()), ISO_8859_1);
    List<String> targets = Pattern.compile("libtadpole_\\S+ \\[\\d+] to (\\S+)")
                               .matcher(log)
                               .results()
                               .map(binding -> binding.group(1))
                               .distinct()
                               .toList();
    assertTrue(targets.stream().anyMatch(file -> file.contains("/libtadpole_tbb_")), targets.toString());
    for (String file : targets)
      assertTrue(file.matches(".*/(libtadpole_\\S+|lib[cm]\\.so\\.6|ld-linux.*)"), file);
    assertFalse(Pattern.compile("fd/\\d+ \\[\\d+] to \\S+/libtadpole\\.so").matcher(log).find());
    assertFalse(log.contains("libopenblas"));
    String afterDeletion = log.substring(log.indexOf("libmanagement.so"));
    assertFalse(Pattern.compile("/tadpole-\\d+/(?!libtadpole_)\\w").matcher(afterDeletion).find());
  }

  @Test
  void extractsWhereItIsTold() throws Exception {
    assertEquals(Probe.RESULT,
                 run("1", "-Djava.io.tmpdir=" + other.resolve("absent"), "-Dtadpole.tmpdir=" + temporary));
  }

  @Test
  void pathOverrideNeedsNoTemporaryDirectory() throws Exception {
    BuiltJar.extractNatives(other);
    assertEquals(Probe.RESULT,
                 run("1", "-Dtadpole.library.path=" + other, "-Dtadpole.tmpdir=" + other.resolve("absent")));
  }

  @Test
  void pathOverrideServesSeveralClassLoaders() throws Exception {
    BuiltJar.extractNatives(other);
    assertEquals(Probe.RESULT.repeat(2), run("2", "-Dtadpole.library.path=" + other));
  }

  @Test
  void explainsAWrongPathOverride() throws Exception {
    assertExplainedTwice("tadpole.library.path must name a directory", "-Dtadpole.library.path=" + other);
  }

  @Test
  void explainsAnUnusableTemporaryDirectory() throws Exception {
    Path absent = other.resolve("absent");
    assertExplainedTwice("cannot be extracted into " + absent, "-Dtadpole.tmpdir=" + absent);
  }

  @Test
  void explainsAnotherSystemOrProcessor() throws Exception {
    assertExplainedTwice("has none for linux-s390x. Tadpole runs only on Linux", "-Dos.arch=s390x");
    assertExplainedTwice("has none for windows11-x86_64", "-Dos.name=Windows 11", "-Dos.arch=amd64");
  }

  @Test
  void explainsAnOldGlibc() throws Exception {
    BuiltJar.extractNatives(other);
    Path library = other.resolve("libtadpole_jni.so");
    Files.writeString(library, Files.readString(library, ISO_8859_1).replace("GLIBC_2.", "GLIBC_9."),
                      ISO_8859_1);
    assertExplainedTwice("glibc is too old: this JAR needs 2.", "-Dtadpole.library.path=" + other);
  }
}
