package tadpole;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class PlatformTest {
  private static String adviceHere(String complaint) {
    return Platform.advice(complaint, "2.36", Platform.mappedFiles());
  }

  @Test
  void namesMusl() {
    String maps = "7f00-7f14 r-xp 00000000 00:2e 71 /lib/ld-musl-x86_64.so.1\n";
    assertEquals("This JVM runs on musl, as on Alpine Linux, and Tadpole needs glibc 2.36 or later. ",
                 Platform.advice("Error relocating a.so: dlmopen: symbol not found", "2.36", maps));
  }

  @Test
  void namesANoexecMount() {
    assertTrue(adviceHere("/tmp/a.so: failed to map segment from shared object").contains("tadpole.tmpdir"));
  }

  @Test
  void guessesNoOtherCause() {
    assertEquals("", adviceHere("/tmp/a.so: file too short"));
  }
}
