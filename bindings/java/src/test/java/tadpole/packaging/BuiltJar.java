package tadpole.packaging;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The JAR under test. */
final class BuiltJar {
  static final Path FILE = Path.of(System.getProperty("tadpole.test.jar"));
  static final Path CHECKOUT = Path.of(System.getProperty("tadpole.test.root"));

  private BuiltJar() {}

  static List<String> entries() throws IOException {
    try (ZipFile jar = new ZipFile(FILE.toFile())) {
      return jar.stream().filter(entry -> !entry.isDirectory()).map(ZipEntry::getName).sorted().toList();
    }
  }

  static void extractNatives(Path directory) throws IOException {
    try (ZipFile jar = new ZipFile(FILE.toFile())) {
      for (String name : entries()) {
        if (!name.startsWith("tadpole/native/")) continue;
        try (InputStream bytes = jar.getInputStream(jar.getEntry(name))) {
          Files.copy(bytes, directory.resolve(Path.of(name).getFileName()));
        }
      }
    }
  }
}
