package tadpole.packaging;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tadpole.Tadpole;

class JarTest {
  @TempDir Path directory;

  private static List<String> matches(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }

  @Test
  void publicApiIsTheCommittedOne() throws Exception {
    assertIterableEquals(Files.readAllLines(BuiltJar.CHECKOUT.resolve("bindings/java/api.txt")),
                         ApiListing.lines(),
                         "If the change is meant, run: cmake --build build --target tadpole_java_api");
  }

  @Test
  void noReleasedSignatureDisappears() throws Exception {
    List<String> lost =
        withClasses(Files.readAllLines(BuiltJar.CHECKOUT.resolve("bindings/java/src/test/released-api.txt")));
    lost.removeAll(withClasses(ApiListing.lines()));
    assertEquals(List.of(), lost);
  }

  private static List<String> withClasses(List<String> listing) {
    List<String> members = new ArrayList<>();
    String owner = "";
    for (String line : listing) {
      if (line.endsWith("{")) owner = line;
      members.add(owner + line);
    }
    return members;
  }

  @Test
  void readmeExampleRunsAgainstTheJarAlone() throws Exception {
    String readme = Files.readString(BuiltJar.CHECKOUT.resolve("README.md"));
    List<String> examples = matches("(?s)```java\n(.*?)```", readme);
    assertEquals(List.of(Files.readString(BuiltJar.CHECKOUT.resolve("examples/java/Example.java"))),
                 examples);

    Path source = Files.writeString(directory.resolve("Example.java"), examples.get(0));
    Path jar = Files.copy(BuiltJar.FILE, directory.resolve("tadpole.jar"));
    assertEquals(0,
                 ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.out, "--release", "17",
                                                                   "-Xlint:all,-try", "-Werror", "-cp",
                                                                   jar.toString(), source.toString()));
    ProcessBuilder example =
        Programs.java(List.of("--limit-modules", "java.base", "-cp", "tadpole.jar:.", "Example"));
    assertEquals("[2, 3]\n", Programs.outputOf(example.directory(directory.toFile()).start()));
    ProcessBuilder modular =
        Programs.java(List.of("-p", "tadpole.jar", "--add-modules", "tadpole", "Example"));
    assertEquals("[2, 3]\n", Programs.outputOf(modular.directory(directory.toFile()).start()));
  }

  @Test
  void librariesNeedOnlyGlibcAndEachOther() throws Exception {
    BuiltJar.extractNatives(directory);
    List<String> carried = new ArrayList<>();
    List<String> needed = new ArrayList<>();
    try (Stream<Path> files = Files.list(directory)) {
      for (Path library : files.filter(file -> file.toString().endsWith(".so")).toList()) {
        String section = Programs.readelf("--dynamic", library);
        assertFalse(section.contains("PATH)"), library + " has a search path");
        carried.addAll(matches("\\(SONAME\\).*\\[(.*)]", section));
        needed.addAll(matches("\\(NEEDED\\).*\\[(.*)]", section));
      }
    }
    assertTrue(needed.contains("libc.so.6"));
    needed.removeIf(
        name -> carried.contains(name) || name.matches("lib(c|m|dl|rt|pthread)\\.so\\.\\d|ld-linux.*"));
    assertEquals(List.of(), needed);
    assertTrue(carried.stream().allMatch(name -> name.startsWith("libtadpole_")),
               "the host may have one of " + carried);
  }

  @Test
  void jniLibraryExportsOnlyItsEntryAndThePublicApi() throws Exception {
    BuiltJar.extractNatives(directory);
    String symbols = Programs.readelf("--dyn-syms", directory.resolve("libtadpole_jni.so"));
    List<String> exports = matches("(?:GLOBAL|WEAK) +\\w+ +\\d+ (\\S+)", symbols);
    assertEquals(List.of("JNI_OnLoad"),
                 exports.stream().filter(name -> !name.matches("(tp_|_Z[A-Z]+7tadpole).*")).toList());
    assertEquals(List.of(), matches("UNIQUE +\\w+ +\\d+ (\\S+)", symbols), "class loaders would share these");
  }

  @Test
  void carriesTheLicencesOfItsLibraries() throws Exception {
    List<String> entries = BuiltJar.entries();
    for (String name : List.of("Apache-2.0", "GPL-3", "libgcc-s1.txt", "libhwy1.txt", "libstdc++6.txt",
                               "libtbb12.txt", "libminizip-dev.txt", "zlib1g-dev.txt")) {
      assertTrue(entries.contains("META-INF/licenses/" + name), name);
    }
  }

  @Test
  void namesItsModuleAndItsVersion() throws Exception {
    Path renamed = Files.copy(BuiltJar.FILE, directory.resolve("other.jar"));
    assertFalse(ModuleFinder.of(renamed).find("tadpole").orElseThrow().descriptor().isAutomatic());
    try (JarFile jar = new JarFile(renamed.toFile())) {
      assertEquals(Tadpole.version(),
                   jar.getManifest().getMainAttributes().getValue("Implementation-Version"));
    }
  }
}
