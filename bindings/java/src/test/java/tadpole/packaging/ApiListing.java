package tadpole.packaging;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** The JAR's public API as javap gives it, with members sorted. The program writes it to a file. */
final class ApiListing {
  private ApiListing() {}

  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    Files.write(Path.of(arguments[0]), lines());
  }

  static List<String> lines() throws IOException, ClassNotFoundException {
    List<String> lines = new ArrayList<>();
    for (String entry : BuiltJar.entries()) {
      if (!entry.endsWith(".class") || entry.equals("module-info.class")) continue;
      String name = entry.substring(0, entry.lastIndexOf('.')).replace('/', '.');
      if (!isVisible(Class.forName(name, false, ApiListing.class.getClassLoader()))) continue;
      List<String> listing =
          javap(name).replaceAll("\\b(java\\.lang|tadpole)\\.(?=[A-Z])", "").lines().toList();
      listing.stream().filter(line -> line.endsWith("{")).forEach(lines::add);
      listing.stream().filter(line -> line.endsWith(";")).sorted().forEach(lines::add);
      lines.add("}");
    }
    return lines;
  }

  private static boolean isVisible(Class<?> type) {
    return type == null
        || ((type.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
            && isVisible(type.getEnclosingClass()));
  }

  private static String javap(String className) throws IOException {
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text);
    int status = ToolProvider.findFirst("javap").orElseThrow().run(
        out, out, "-protected", "-constants", "-cp", BuiltJar.FILE.toString(), className);
    if (status != 0) throw new IOException("javap failed: " + text);
    return text.toString();
  }
}
