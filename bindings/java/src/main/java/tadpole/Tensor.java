package tadpole;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Objects;

/**
 * Typed memory outside the Java heap, with a shape and strides. Strides count elements, and a negative axis
 * or index counts from the end.
 *
 * <p>Close a tensor, or make it in a {@link Scope}; one that is forgotten is freed after a garbage
 * collection. Memory is freed once all of its tensors (views, and the other results of the same call) are
 * closed and no call uses it. So any thread may close a tensor at any time. Threads may share one, but not
 * write while others read.
 *
 * <p>{@link #toIntArray} and its kin take a tensor of any type whose values the array holds exactly.
 * Otherwise they throw a {@link TadpoleException} that names the first element, in C order, that would
 * change.
 */
public final class Tensor implements AutoCloseable {
  private static final String THIS = "the tensor";

  final Share share;
  final Layout layout;
  final long[] description;
  private final Device device;
  private final boolean readOnly;

  private Tensor(Resource memory, Layout layout, Device device, boolean readOnly) {
    this.share = new Share(memory);
    this.layout = layout;
    this.description = Request.describe(layout, device);
    this.device = device;
    this.readOnly = readOnly;
  }

  /** Takes over one of the memory's users, and joins the open scope. */
  static Tensor over(Resource memory, Layout layout, Device device, boolean readOnly) {
    return Scope.adopt(new Tensor(memory, layout, device, readOnly));
  }

  static Tensor filled(long bits, DType dtype, long[] shape, Device device) {
    try (Request request = new Request()) {
      request.repeated(bits, dtype, Layout.checkedShape(shape, dtype)).word(device.word());
      return Reply.tensors(SafetyNet.allocating(() -> Native.copy(request.words, request.size)))[0];
    }
  }

  /** A new tensor of zeros on the CPU. It may be over 2 GB. */
  public static Tensor zeros(DType dtype, long... shape) {
    return filled(0, Objects.requireNonNull(dtype, "dtype"), shape, Device.CPU);
  }

  /**
   * A tensor of rank 0. The value is rounded to a float type, but must not become zero or infinite by that.
   */
  public static Tensor scalar(DType dtype, double value) {
    return filled(Scalars.bitsOf(value, Objects.requireNonNull(dtype, "dtype")), dtype, new long[0],
                  Device.CPU);
  }

  /** A tensor of rank 0, whose type must have room for the value. */
  public static Tensor scalar(DType dtype, long value) {
    return filled(Scalars.bitsOf(value, Objects.requireNonNull(dtype, "dtype")), dtype, new long[0],
                  Device.CPU);
  }

  /** A bool copy of the values, in C order. No shape means a vector. */
  public static Tensor of(boolean[] values, long... shape) {
    return JavaArrays.toTensor(ByteBuffer.wrap(JavaArrays.bytesOf(values)), DType.BOOL, shape);
  }

  /** An int8 copy of the values, in C order. No shape means a vector. */
  public static Tensor of(byte[] values, long... shape) {
    return JavaArrays.toTensor(ByteBuffer.wrap(values), DType.INT8, shape);
  }

  /** An int16 copy of the values, in C order. No shape means a vector. */
  public static Tensor of(short[] values, long... shape) {
    return JavaArrays.toTensor(ShortBuffer.wrap(values), DType.INT16, shape);
  }

  /** An int32 copy of the values, in C order. No shape means a vector. */
  public static Tensor of(int[] values, long... shape) {
    return JavaArrays.toTensor(IntBuffer.wrap(values), DType.INT32, shape);
  }

  /** An int64 copy of the values, in C order. No shape means a vector. */
  public static Tensor of(long[] values, long... shape) {
    return JavaArrays.toTensor(LongBuffer.wrap(values), DType.INT64, shape);
  }

  /** A float32 copy of the values, in C order. No shape means a vector. */
  public static Tensor of(float[] values, long... shape) {
    return JavaArrays.toTensor(FloatBuffer.wrap(values), DType.FLOAT32, shape);
  }

  /** A float64 copy of the values, in C order. No shape means a vector. */
  public static Tensor of(double[] values, long... shape) {
    return JavaArrays.toTensor(DoubleBuffer.wrap(values), DType.FLOAT64, shape);
  }

  /**
   * A direct buffer's memory from its position on, in C order, without a copy. The tensor keeps the buffer
   * alive, and is read-only if that is. No shape means a vector up to the limit.
   *
   * @param buffer a {@link ByteBuffer}, or a buffer of the type's elements ({@link ShortBuffer} for halves).
   *     Unless elements are single bytes it must be in native byte order, which a new ByteBuffer is not
   */
  public static Tensor wrap(Buffer buffer, DType dtype, long... shape) {
    return Buffers.wrap(buffer, dtype, shape);
  }

  /**
   * Another library's memory, without a copy. Tadpole cannot check that the memory is there: the shape and
   * strides must stay inside it, and it must last until {@code onRelease} runs.
   *
   * @param address that of the element whose coordinates are all zero
   * @param strides in elements; null means C order
   * @param onRelease runs once, on any thread, when no tensor or call uses the memory any more, unless this
   *     method throws. It may be null. What it refers to stays reachable until then, and what it throws
   *     goes to the thread's handler of uncaught exceptions
   */
  public static Tensor wrapAddress(long address, DType dtype, long[] shape, long[] strides, Device device,
                                   Runnable onRelease) {
    Objects.requireNonNull(device, "device").synchronize(); // refuses a device that is not there
    Layout layout = Layout.of(address, Objects.requireNonNull(dtype, "dtype"), shape, strides);
    Resource memory =
        onRelease == null ? Resource.keeping(null) : Resource.releasedBy(() -> release(device, onRelease));
    return over(memory, layout, device, false);
  }

  /**
   * Never throws: the last user may be another thread's op, which has its results and other operands to see
   * to.
   */
  private static void release(Device device, Runnable onRelease) {
    try {
      if (!device.isCpu()) device.synchronize();
      onRelease.run();
    } catch (Throwable failure) {
      Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), failure);
    }
  }

  /**
   * Maps a NumPy file, which must not be truncated or rewritten in place while the tensor is open. Writing to
   * the tensor leaves the file as it is.
   */
  public static Tensor loadNpy(Path path) {
    try (Request request = new Request()) {
      request.path(path).noText();
      return Reply.tensors(SafetyNet.mapping(path, () -> Native.load(request.words, request.size)))[0];
    }
  }

  /**
   * One array of a NumPy .npz archive, stored or compressed. A stored one may be mapped, as by {@link
   * #loadNpy}.
   *
   * @param name with or without {@code .npy}; an empty one stands for the only array
   */
  public static Tensor loadNpz(Path path, String name) {
    try (Request request = new Request()) {
      request.path(path).text(name, "name");
      return Reply.tensors(SafetyNet.mapping(path, () -> Native.loadNpz(request.words, request.size)))[0];
    }
  }

  /**
   * Maps one tensor of a safetensors file, as {@link #loadNpy} does.
   *
   * @param path the file, or a sharded model's {@code model.safetensors.index.json}
   */
  public static Tensor loadSafetensors(Path path, String name) {
    try (Request request = new Request()) {
      request.path(path).text(name, "name");
      return Reply.tensors(SafetyNet.mapping(path, () -> Native.load(request.words, request.size)))[0];
    }
  }

  /** Replaces the file in one step, or fails and leaves it as it was. */
  public void saveNpy(Path path) {
    try (Request request = new Request()) {
      request.path(path).input(this, THIS);
      Native.save(request.words, request.size);
    }
  }

  /** The type of the elements. */
  public DType dtype() {
    return layout.dtype;
  }

  /** Where the memory is. */
  public Device device() {
    return device;
  }

  /** The number of axes. */
  public int rank() {
    return layout.shape.length;
  }

  /** The length of each axis. */
  public long[] shape() {
    return layout.shape.clone();
  }

  /** The step along each axis, in elements. */
  public long[] strides() {
    return layout.strides.clone();
  }

  /** The number of elements. */
  public long size() {
    return layout.size();
  }

  /** Whether the elements lie in C order without gaps. */
  public boolean isContiguous() {
    return layout.isContiguous();
  }

  /** Whether it is refused as an output. */
  public boolean isReadOnly() {
    return readOnly;
  }

  /** Whether it has been closed. It then still tells its type and shape. */
  public boolean isClosed() {
    return share.isClosed();
  }

  /**
   * The address of the element whose coordinates are all zero, for other libraries. Keep the tensor open and
   * reachable while they use it.
   */
  public long address() {
    share.retain(THIS).release();
    return layout.address;
  }

  /**
   * A view of {@code count} positions of one axis from {@code first} on, as C++'s {@code narrow} is. They
   * must all lie in the axis: nothing is clamped, and {@code first} does not count from the end. A count of 0
   * gives an empty view, whatever {@code first} is.
   */
  public Tensor narrow(int axis, long first, long count) {
    return view(layout.narrow(axis, first, count), readOnly);
  }

  /**
   * A view of positions {@code start} to {@code stop - 1} of one axis. Bounds are clamped, as in Python.
   * C++'s
   * {@code slice} takes a count instead of an end, and refuses positions outside the axis: {@code slice(0, 2,
   * 3)} has one position here and three there. {@link #narrow} means the same in both.
   */
  public Tensor slice(int axis, long start, long stop) {
    return slice(axis, start, stop, 1);
  }

  /**
   * A view of Python's {@code start:stop:step} on one axis. {@code (axis, -1, Long.MIN_VALUE, -1)} reverses
   * it. C++'s {@code slice} takes a count instead of {@code stop}.
   */
  public Tensor slice(int axis, long start, long stop, long step) {
    return view(layout.slice(axis, start, stop, step), readOnly);
  }

  /** A view of one position of an axis, without that axis. */
  public Tensor at(int axis, long index) {
    return view(layout.at(axis, index), readOnly);
  }

  /** A view with the axes in the given order; none reverses them. */
  public Tensor permute(int... axes) {
    return view(layout.permute(axes), readOnly);
  }

  /** A view of a contiguous tensor in another shape; one -1 stands for what is left. */
  public Tensor reshape(long... shape) {
    return view(layout.reshape(shape), readOnly);
  }

  /** A view that repeats the tensor by NumPy's broadcasting rule. */
  public Tensor broadcastTo(long... shape) {
    return view(layout.broadcastTo(shape), readOnly);
  }

  /** A view of the same bits as another type of that size, such as int8 as uint8, or int16 as float16. */
  public Tensor reinterpret(DType dtype) {
    return view(layout.reinterpret(Objects.requireNonNull(dtype, "dtype")), readOnly);
  }

  /** A view that is refused as an output, as are its own views. */
  public Tensor asReadOnly() {
    return view(layout, true);
  }

  private Tensor view(Layout viewed, boolean viewIsReadOnly) {
    return over(share.retain(THIS), viewed, device, viewIsReadOnly);
  }

  /** A new tensor in C order, on the same device. */
  public Tensor copy() {
    return copyTo(device);
  }

  /** A new tensor in C order, on that device. A copy between two GPUs must go through the CPU. */
  public Tensor copyTo(Device target) {
    try (Request request = new Request()) {
      request.input(this, THIS).word(Objects.requireNonNull(target, "target").word());
      return Reply.tensors(SafetyNet.allocating(() -> Native.copy(request.words, request.size)))[0];
    }
  }

  /**
   * Writes the elements in C order from the buffer's position on, in its byte order. The position stays.
   *
   * @param target direct or on the heap, of a kind that {@link #wrap} takes
   */
  public void copyTo(Buffer target) {
    Buffers.copy(this, target);
  }

  /** Overwrites the elements with those of a tensor of the same type and shape, and returns this. */
  public Tensor copyFrom(Tensor source) {
    try (Request request = new Request()) {
      request.input(source, "source").output(this, THIS);
      Native.copyInto(request.words, request.size);
    }
    return this;
  }

  /**
   * The reverse of {@link #copyTo(Buffer)}; returns this. {@code FloatBuffer.wrap(array)} refills it from an
   * array.
   */
  public Tensor copyFrom(Buffer source) {
    Buffers.copy(source, this);
    return this;
  }

  /** The elements in C order. In a one-byte type all but 0 are true; other types must hold 0 or 1. */
  public boolean[] toBooleanArray() {
    return JavaArrays.truthsOf(JavaArrays.toArray(this, DType.BOOL, byte[] ::new, ByteBuffer::wrap));
  }

  /** The elements in C order, which must fit exactly. uint8 keeps its bits. */
  public byte[] toByteArray() {
    return JavaArrays.toArray(this, DType.INT8, byte[] ::new, ByteBuffer::wrap);
  }

  /** The elements in C order, which must fit exactly. uint16 keeps its bits. */
  public short[] toShortArray() {
    return JavaArrays.toArray(this, DType.INT16, short[] ::new, ShortBuffer::wrap);
  }

  /** The elements in C order, which must fit exactly. uint32 keeps its bits. */
  public int[] toIntArray() {
    return JavaArrays.toArray(this, DType.INT32, int[] ::new, IntBuffer::wrap);
  }

  /** The elements in C order, which must fit exactly. uint64 keeps its bits. */
  public long[] toLongArray() {
    return JavaArrays.toArray(this, DType.INT64, long[] ::new, LongBuffer::wrap);
  }

  /** The elements in C order, which must fit exactly. */
  public float[] toFloatArray() {
    return JavaArrays.toArray(this, DType.FLOAT32, float[] ::new, FloatBuffer::wrap);
  }

  /** The elements in C order, which must fit exactly. */
  public double[] toDoubleArray() {
    return JavaArrays.toArray(this, DType.FLOAT64, double[] ::new, DoubleBuffer::wrap);
  }

  /** One element, which must fit exactly. For many, {@link #toLongArray} is far quicker. */
  public long getLong(long... coordinates) {
    try (Tensor element = element(coordinates)) {
      return element.toLongArray()[0];
    }
  }

  /** One element, which must fit exactly. For many, {@link #toDoubleArray} is far quicker. */
  public double getDouble(long... coordinates) {
    try (Tensor element = element(coordinates)) {
      return element.toDoubleArray()[0];
    }
  }

  private Tensor element(long[] coordinates) {
    if (coordinates.length != rank()) {
      throw TadpoleException.invalid("coordinates " + Layout.text(coordinates) + " do not match shape "
                                     + Layout.text(layout.shape));
    }
    Layout element = layout;
    for (int axis = rank() - 1; axis >= 0; axis--) element = element.at(axis, coordinates[axis]);
    return view(element, true);
  }

  void requireWritable(String name) {
    if (readOnly) throw TadpoleException.invalid(name + " is read-only");
  }

  /** Gives up this tensor's hold on its memory. Closing it again does nothing. */
  @Override
  public void close() {
    share.close();
  }

  /** The type and shape, then at most 1,000 elements of an open tensor on the CPU. */
  @Override
  public String toString() {
    try (Request request = new Request()) {
      request.input(this, THIS);
      return new String(Native.format(request.words, request.size), StandardCharsets.UTF_8);
    } catch (IllegalStateException closed) {
      return layout + ", closed";
    }
  }
}
