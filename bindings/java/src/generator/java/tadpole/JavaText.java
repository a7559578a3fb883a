package tadpole;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.lang.model.SourceVersion;
import tadpole.Declaration.Kind;
import tadpole.Declaration.Parameter;

/** How the parts of a declaration are spelt in Java. */
final class JavaText {
  /** The generated code's own variables, and the method of Object that an option could clash with. */
  private static final Set<String> RESERVED =
      Set.of("request", "results", "options", "named", "bitSet", "bitWords", "wait");

  private static final Map<Kind, String> TYPES =
      Map.of(Kind.INT, "long", Kind.FLOAT, "double", Kind.BOOL, "boolean", Kind.TYPE, "DType");

  private JavaText() {}

  static String camelCase(String name) {
    StringBuilder joined = new StringBuilder();
    for (String word : name.split("_+")) joined.append(joined.isEmpty() ? word : capitalized(word));
    return joined.toString();
  }

  static String identifier(String name) {
    String joined = camelCase(name);
    return SourceVersion.isKeyword(joined) || RESERVED.contains(joined) ? joined + "_" : joined;
  }

  /** The names of two ops may differ only in their first letter's case, as where and Where do. */
  static String className(Declaration op) {
    return (Character.isUpperCase(op.name().charAt(0)) ? "Capital" : "") + capitalized(camelCase(op.name()));
  }

  private static String capitalized(String word) {
    return Character.toUpperCase(word.charAt(0)) + word.substring(1);
  }

  /** The type of one value of the parameter. */
  static String type(Parameter parameter) {
    return TYPES.getOrDefault(parameter.kind(), "Tensor");
  }

  static String literal(Object value) {
    if (value instanceof Long integer) return integer + (integer == integer.intValue() ? "" : "L");
    if (value instanceof Double real && !Double.isFinite(real))
      return (real.isNaN() ? 0 : Math.signum(real)) + " / 0";
    return value instanceof DType type ? "DType." + type.name() : String.valueOf(value);
  }

  static String html(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("*/", "*&#47;")
        .replace("@", "&#64;")
        .replaceAll("`([^`]*)`", "<code>$1</code>");
  }

  static <T> String join(List<T> items, Function<T, String> text) {
    return items.stream().map(text).collect(Collectors.joining(", "));
  }
}
