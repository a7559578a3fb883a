package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tadpole.TadpoleException.Code;

/** The library is linked to libtadpole.so, as a user's is. */
class UserOpsTest {
  private static final Path LIBRARY = Path.of(System.getProperty("tadpole.test.ops"));

  @TempDir Path directory;

  @Test
  void loadedOpsRunAndFailAsBuiltInOnesDo() throws Exception {
    assertPassesAlone(Loading.class, "-Dtadpole.test.ops=" + LIBRARY);
    assertPassesAlone(Loading.class, "-Dtadpole.test.ops=" + LIBRARY, "-Dours.first=true");
  }

  @Test
  void whatIsNoLibraryOfOpsIsRefused() throws IOException {
    byte[] bytes = Files.readAllBytes(LIBRARY);
    assertRefused(Code.FILE, directory.resolve("absent.so"), "it is not a file");
    assertRefused(Code.FILE, directory, "it is not a file");
    Path text = Files.writeString(directory.resolve("text.so"), "text".repeat(100));
    assertRefused(Code.FILE, text, text + ": invalid ELF header");
    for (int length : new int[] {10, 5000, bytes.length - 1})
      assertRefused(Code.FILE, Files.write(directory.resolve("cut.so"), Arrays.copyOf(bytes, length)),
                    "it is cut short");
    assertRefused(Code.INVALID_ARGUMENT, LIBRARY.resolveSibling("libthird_party.so"), "it declares no op");
  }

  private static void assertRefused(Code code, Path library, String cause) {
    assertFails(code, "cannot load ops from '" + library + "': " + cause, () -> Tadpole.loadOps(library));
  }

  /** Ops stay for the life of a JVM, so this has one of its own. */
  static final class Loading {
    enum Fault { STANDARD, MEMORY, NUMBER, THIRD_PARTY, REQUIREMENT }

    public static void main(String[] arguments) {
      Tadpole.loadOps(LIBRARY);
      Tadpole.loadOps(LIBRARY);
      Tensor x = floats(-5, 0.5f, 3);

      // The first exception of all is raised by the host's runtime, or by the JAR's through the host's.
      if (Boolean.getBoolean("ours.first"))
        assertFault(Code.INVALID_ARGUMENT, "shape [1]", Fault.REQUIREMENT);
      assertFault(Code.INTERNAL, "faulty: a third party's fault", Fault.THIRD_PARTY);
      assertFault(Code.INTERNAL, "faulty: vector::_M_range_check", Fault.STANDARD);
      assertFault(Code.OUT_OF_MEMORY, "faulty: out of memory", "memory");
      assertFault(Code.INTERNAL, "faulty: an unknown exception", Fault.NUMBER);
      assertFault(Code.INVALID_ARGUMENT, "faulty: no reason was given", "wordless");
      assertInvalid("clip: limit must not be negative",
                    () -> Op.find("clip").run(List.of(x), Map.of("limit", -1)));

      assertTensors(List.of(floats(-1, 0.5f, 1)), Op.find("clamp").run(x));
      Graph built = new GraphBuilder()
                        .input("x", DType.FLOAT32, "n")
                        .node("clip", List.of("x"), List.of("y"), Map.of("limit", 2))
                        .output("y")
                        .build();
      assertTensors(List.of(floats(-2, 0.5f, 2)), Graph.fromBytes(built.toBytes()).run(x));

      // The user's identity takes the name, but not the typed method.
      assertInvalid("the user's identity", () -> Op.find("identity").run(x));
      assertTensor(x, Ops.identity(x));
    }

    private static void assertFault(Code code, String message, Object fault) {
      assertFails(code, message, () -> Op.find("faulty").run(List.of(floats(1)), Map.of("fault", fault)));
    }
  }
}
