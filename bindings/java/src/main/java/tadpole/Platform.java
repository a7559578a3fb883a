package tadpole;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** The system that this JVM runs on, and why native code may not load there. */
final class Platform {
  private Platform() {}

  /** As in linux-x86_64. */
  static String name() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(" ", "");
    String processor = System.getProperty("os.arch");
    return system + "-" + (processor.equals("amd64") ? "x86_64" : processor);
  }

  /** What the user can do about the dynamic linker's complaint, or "" if its cause is not known. */
  static String advice(String complaint, String neededGlibc, String mappedFiles) {
    if (mappedFiles.contains("/ld-musl-")) {
      return "This JVM runs on musl, as on Alpine Linux, and Tadpole needs glibc " + neededGlibc
          + " or later. ";
    }
    if (complaint.contains("GLIBC_")) {
      return "This system's glibc is too old: this JAR needs " + neededGlibc
          + " or later. Use a newer system, or build the JAR on this one. ";
    }
    if (complaint.contains("failed to map segment")) {
      return "The directory may be mounted noexec: name another in the system property "
          + NativeLoader.EXTRACTION_PROPERTY + ". ";
    }
    return "";
  }

  /** The kernel's list of the files mapped into this process, or "" if there is none. */
  static String mappedFiles() {
    try {
      return Files.readString(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1);
    } catch (IOException noProc) {
      return "";
    }
  }
}
