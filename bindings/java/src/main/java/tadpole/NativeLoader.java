package tadpole;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Properties;

/**
 * Loads the native libraries. Each class loader gets copies of its own, in a new directory that only this
 * user can enter and that is deleted once they are mapped; so nothing is shared, locked or left behind.
 */
final class NativeLoader {
  static final String PATH_PROPERTY = "tadpole.library.path";
  static final String EXTRACTION_PROPERTY = "tadpole.tmpdir";
  private static final String INDEX = "libraries.properties";

  private static boolean loaded;

  /** The directory that holds the libraries, or null for the JAR. */
  private final Path source;
  private final Properties index = new Properties();

  private NativeLoader(Path source) {
    this.source = source;
  }

  /** Throws an UnsatisfiedLinkError that names the cause if the libraries cannot be loaded. */
  static synchronized void load() {
    if (loaded) return;
    String override = System.getProperty(PATH_PROPERTY, "");
    try {
      new NativeLoader(override.isEmpty() ? null : Path.of(override).toAbsolutePath()).loadLibraries();
    } catch (IOException | InvalidPathException cause) {
      throw failure(override.isEmpty()
                        ? "The JAR cannot be read. "
                        : PATH_PROPERTY + " must name a directory with the files of the JAR's tadpole/native/"
                            + Platform.name() + ". ",
                    cause);
    }
    loaded = true;
  }

  private void loadLibraries() throws IOException {
    try (InputStream text = open(INDEX)) {
      index.load(text);
    }
    try {
      if (source == null || !loadInPlace()) loadCopies();
    } catch (LinkerError error) {
      throw failure(Platform.advice(error.getMessage(), entry("glibc"), Platform.mappedFiles()),
                    error.getCause());
    }
  }

  /** False if another class loader has these files: the JVM lends a library to only one. */
  private boolean loadInPlace() throws IOException, LinkerError {
    try {
      loadFrom(source);
      return true;
    } catch (LinkerError error) {
      if (error.getMessage().contains("in another classloader")) return false;
      throw error;
    }
  }

  private void loadCopies() throws LinkerError {
    String parent = System.getProperty(EXTRACTION_PROPERTY, "");
    if (parent.isEmpty()) parent = System.getProperty("java.io.tmpdir");
    Path directory = null;
    try {
      directory = Files.createTempDirectory(Path.of(parent).toAbsolutePath(), "tadpole-");
      for (String name : entry("files").split(" ")) {
        try (InputStream bytes = open(name)) {
          Files.copy(bytes, directory.resolve(name));
        }
      }
      loadFrom(directory);
    } catch (IOException | InvalidPathException cause) {
      throw failure("They cannot be extracted into " + parent
                        + ": name another directory in the system property " + EXTRACTION_PROPERTY + ". ",
                    cause);
    } finally {
      if (directory != null) delete(directory.toFile());
    }
  }

  /** The libraries have no search path: each finds those before it by their sonames. */
  private void loadFrom(Path directory) throws IOException, LinkerError {
    for (String name : entry("load").split(" ")) {
      try {
        System.load(directory.resolve(name).toString());
      } catch (UnsatisfiedLinkError cause) {
        throw new LinkerError(cause);
      } catch (IllegalCallerException cause) {
        Module module = NativeLoader.class.getModule();
        throw failure("The JVM denies it native access: start java with --enable-native-access="
                          + (module.isNamed() ? module.getName() : "ALL-UNNAMED") + ". ",
                      cause);
      }
    }
  }

  private InputStream open(String name) throws IOException {
    if (source != null) return Files.newInputStream(source.resolve(name));
    InputStream bytes =
        NativeLoader.class.getResourceAsStream("/tadpole/native/" + Platform.name() + "/" + name);
    if (bytes != null) return bytes;
    NoSuchFileException missing = new NoSuchFileException("tadpole/native/" + Platform.name() + "/" + name);
    if (!name.equals(INDEX)) throw missing;
    throw failure("This JAR has none for " + Platform.name() + ". Tadpole runs only on Linux with glibc, and "
                      + "a JAR only on the kind of processor that built it. ",
                  missing);
  }

  private String entry(String key) throws IOException {
    String value = index.getProperty(key);
    if (value == null) throw new IOException(INDEX + " has no entry '" + key + "'");
    return value;
  }

  private static void delete(File directory) {
    File[] files = directory.listFiles();
    for (File file : files != null ? files : new File[0]) file.delete();
    directory.delete();
  }

  private static UnsatisfiedLinkError failure(String explanation, Throwable cause) {
    UnsatisfiedLinkError error = new UnsatisfiedLinkError("Tadpole cannot load its native libraries. "
                                                          + explanation + "(" + cause + ")");
    error.initCause(cause);
    return error;
  }

  /** A refusal by the JVM or the dynamic linker, yet to be explained. */
  private static final class LinkerError extends Exception {
    private static final long serialVersionUID = 1;

    LinkerError(UnsatisfiedLinkError cause) {
      super(cause);
    }
  }
}
