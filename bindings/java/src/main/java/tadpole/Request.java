package tadpole;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/**
 * The operands of one native call as an array of words, which jni/request.cpp reads. Until it is closed it
 * holds the memory of each, so that another thread's close cannot free it under the call.
 */
final class Request implements AutoCloseable {
  // The C API's TP_ARGUMENT_ kinds.
  static final long INT = 0, FLOAT = 1, BOOL = 2, TYPE = 3, LIST = 4;

  private static final long HAS_STRIDES = 1 << 24, HOLDS_ELEMENT = 1 << 25;

  // Filling fresh heap would double the cost of a small call. The slot is empty while its array is in use,
  // and holds no class of ours, so that a thread does not pin the class loader.
  private static final ThreadLocal<long[][]> SPARE_WORDS = ThreadLocal.withInitial(() -> new long[1][]);
  private static final int USUAL_WORDS = 128;

  private final long[][] spare = SPARE_WORDS.get();
  long[] words = spare[0] != null ? spare[0] : new long[USUAL_WORDS];
  int size;
  private Resource[] held = new Resource[4];
  private int heldCount;
  private int argumentCountAt;

  Request() {
    spare[0] = null;
  }

  Request word(long value) {
    reserve(1);
    words[size++] = value;
    return this;
  }

  Request real(double value) {
    return word(Double.doubleToRawLongBits(value));
  }

  Request flag(boolean value) {
    return word(value ? 1 : 0);
  }

  Request type(DType type) {
    return word(Objects.requireNonNull(type, "dtype").word());
  }

  Request words(long[] values) {
    reserve(values.length);
    System.arraycopy(values, 0, words, size, values.length);
    size += values.length;
    return this;
  }

  /** The values of one of an op's lists, which all have the length of the first. */
  Request list(long[] values, String name, long[] first, String firstName) {
    if (values.length != first.length) {
      throw TadpoleException.invalid("argument '" + name + "' has " + values.length + " values, but '"
                                     + firstName + "' has " + first.length);
    }
    return words(values);
  }

  Request hold(Share share, String name) {
    if (heldCount == held.length) held = Arrays.copyOf(held, 2 * heldCount);
    held[heldCount] = share.retain(name);
    heldCount++;
    return this;
  }

  Request input(Tensor tensor, String name) {
    if (tensor == null) throw new NullPointerException(Native.printable(name));
    return hold(tensor.share, name).words(tensor.description);
  }

  Request output(Tensor tensor, String name) {
    Objects.requireNonNull(tensor, name).requireWritable(name);
    return input(tensor, name);
  }

  /** A CPU tensor of one repeated element, whose bits travel in place of an address. */
  Request repeated(long bits, DType dtype, long[] shape) {
    word(bits).word(HOLDS_ELEMENT | HAS_STRIDES | shape.length << 16 | dtype.word()).word(Device.CPU.word());
    return words(shape).words(new long[shape.length]);
  }

  /** The address; flags, rank and type; the device; the shape; and strides, unless they are C order's. */
  static long[] describe(Layout layout, Device device) {
    int rank = layout.shape.length;
    boolean hasStrides = !layout.isContiguous();
    long[] words = new long[3 + (hasStrides ? 2 : 1) * rank];
    words[0] = layout.address;
    words[1] = (hasStrides ? HAS_STRIDES : 0) | rank << 16 | layout.dtype.word();
    words[2] = device.word();
    System.arraycopy(layout.shape, 0, words, 3, rank);
    if (hasStrides) System.arraycopy(layout.strides, 0, words, 3 + rank, rank);
    return words;
  }

  Request inputs(List<Tensor> tensors) {
    Tensor[] fixed = tensors.toArray(new Tensor[0]);
    word(fixed.length);
    for (int index = 0; index < fixed.length; index++) input(fixed[index], "input " + index);
    return this;
  }

  /** An op's list of inputs, which adds to the count that starts the request. */
  Request moreInputs(List<Tensor> tensors, String name) {
    for (Tensor tensor : Objects.requireNonNull(tensors, name)) {
      input(tensor, name);
      words[0]++;
    }
    return this;
  }

  Request outputs(List<Tensor> tensors) {
    Tensor[] fixed = tensors.toArray(new Tensor[0]);
    word(fixed.length);
    for (int index = 0; index < fixed.length; index++) output(fixed[index], "output " + index);
    return this;
  }

  /** Four empty lists of arguments. */
  Request noLists() {
    return word(0).word(0).word(0).word(0);
  }

  /** No arguments and no inputs by name. */
  Request noNames() {
    return word(0).word(0);
  }

  Request noText() {
    return word(-1);
  }

  Request text(String text, String name) {
    if (Objects.requireNonNull(text, name).indexOf('\0') >= 0) {
      throw TadpoleException.invalid(name + " holds a null character");
    }
    return bytes(text.getBytes(StandardCharsets.UTF_8));
  }

  Request texts(List<String> texts, String name) {
    String[] fixed = Objects.requireNonNull(texts, name).toArray(new String[0]);
    word(fixed.length);
    for (String text : fixed) text(text, name);
    return this;
  }

  Request path(Path path) {
    if (Objects.requireNonNull(path, "path").getFileSystem() != FileSystems.getDefault()) {
      throw new TadpoleException(TadpoleException.Code.FILE,
                                 Native.printable(path.toUri()) + " is not in the default file system");
    }
    // Only a path's URI gives its exact bytes, which need not be text in the locale's encoding.
    String escaped = path.toUri().getRawPath().replaceFirst("(?<=.)/$", "").replace("+", "%2B");
    return bytes(
        URLDecoder.decode(escaped, StandardCharsets.ISO_8859_1).getBytes(StandardCharsets.ISO_8859_1));
  }

  /** The length, then the bytes and at least one zero. */
  private Request bytes(byte[] bytes) {
    word(bytes.length).reserve(bytes.length / 8 + 1);
    Arrays.fill(words, size, size + bytes.length / 8 + 1, 0);
    for (int index = 0; index < bytes.length; index++) {
      words[size + index / 8] |= (bytes[index] & 0xFFL) << 8 * (index % 8);
    }
    size += bytes.length / 8 + 1;
    return this;
  }

  /** The entries that are not inputs. The op is looked up only if there is a named choice among them. */
  Request arguments(Supplier<Declaration> op, Map<String, ?> named) {
    argumentCountAt = word(0).size - 1;
    for (Map.Entry<String, ?> entry : Objects.requireNonNull(named, "arguments").entrySet()) {
      String name = entry.getKey();
      Object value = entry.getValue();
      if (value instanceof String || value instanceof Enum && !(value instanceof DType))
        value = op.get().numberOfChoice(name, value);
      if (!isInput(value)) argument(name, value);
    }
    return this;
  }

  /** One more after {@link #arguments}. */
  Request argument(String name, Object value) {
    words[argumentCountAt]++;
    text(name, "an argument's name");
    if (value == null) throw new NullPointerException(Native.printable(name));
    return value(name, value);
  }

  /** The entries that are inputs. A list of them repeats its name. */
  Request namedInputs(Map<String, ?> named) {
    int countAt = word(0).size - 1;
    for (Map.Entry<String, ?> entry : named.entrySet()) {
      Object value = entry.getValue();
      if (!isInput(value)) continue;
      for (Object tensor : value instanceof List<?> list ? list : List.of(value)) {
        text(entry.getKey(), "an input's name").input((Tensor) tensor, "input '" + entry.getKey() + "'");
        words[countAt]++;
      }
    }
    return this;
  }

  static boolean isInput(Object value) {
    return value instanceof Tensor
        || value instanceof List<?> list && !list.isEmpty()
        && list.stream().allMatch(Tensor.class ::isInstance);
  }

  private Request value(String name, Object value) {
    if (isInteger(value)) return word(INT).word(((Number) value).longValue());
    if (value instanceof Double || value instanceof Float)
      return word(FLOAT).real(((Number) value).doubleValue());
    if (value instanceof Boolean truth) return word(BOOL).flag(truth);
    if (value instanceof DType type) return word(TYPE).type(type);
    if (value instanceof long[] list) return word(LIST).word(list.length).words(list);
    if (value instanceof int[] list) return value(name, Arrays.stream(list).asLongStream().toArray());
    if (value instanceof List<?> list && list.stream().allMatch(Request::isInteger)) {
      return value(name, list.stream().mapToLong(item -> ((Number) item).longValue()).toArray());
    }
    throw TadpoleException.invalid(
        "argument '" + Native.printable(name) + "' is a " + value.getClass().getSimpleName()
        + "; expected a number, a Boolean, a DType, or an array or list of integers");
  }

  static boolean isInteger(Object value) {
    return value instanceof Long || value instanceof Integer || value instanceof Short
        || value instanceof Byte;
  }

  private void reserve(int count) {
    if (count > words.length - size)
      words = Arrays.copyOf(words, Math.max(Math.addExact(size, count), 2 * size));
  }

  @Override
  public void close() {
    if (words.length == USUAL_WORDS) spare[0] = words;
    while (heldCount > 0) held[--heldCount].release();
  }
}
