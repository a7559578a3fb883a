package tadpole;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Objects;

/** Between NIO buffers and tensors. No buffer's position changes. */
final class Buffers {
  private Buffers() {}

  /** The remaining part of a direct buffer, as a tensor. */
  static Tensor wrap(Buffer given, DType dtype, long[] shape) {
    Buffer buffer = elementsOf(given, dtype);
    if (!buffer.isDirect()) {
      throw TadpoleException.invalid("the buffer is on the heap; expected a direct one, or use copyFrom");
    }
    if (dtype.bytes() > 1 && orderOf(buffer) != ByteOrder.nativeOrder()) {
      throw TadpoleException.invalid(
          "the buffer's byte order is " + orderOf(buffer)
          + "; expected ByteOrder.nativeOrder(), or use copyFrom, which swaps the bytes");
    }
    long[] lengths = shape.length == 0 ? new long[] {buffer.remaining()} : Layout.checkedShape(shape, dtype);
    requireRoom(buffer, dtype, lengths);
    Layout layout = Layout.of(Native.addressOf(buffer), dtype, lengths, null);
    return Tensor.over(Resource.keeping(buffer), layout, Device.CPU, buffer.isReadOnly());
  }

  static void copy(Buffer given, Tensor to) {
    Buffer buffer = elementsOf(given, to.dtype());
    requireRoom(buffer, to.dtype(), to.layout.shape);
    to.requireWritable("the tensor");
    if (isPlain(to)) {
      transfer(to, buffer, true);
      return;
    }
    try (Tensor plain = Tensor.zeros(to.dtype(), to.layout.shape)) {
      transfer(plain, buffer, true);
      to.copyFrom(plain);
    }
  }

  static void copy(Tensor from, Buffer given) {
    Buffer buffer = elementsOf(given, from.dtype());
    requireRoom(buffer, from.dtype(), from.layout.shape);
    if (buffer.isReadOnly()) throw TadpoleException.invalid("the buffer is read-only");
    if (isPlain(from)) {
      transfer(from, buffer, false);
      return;
    }
    try (Tensor plain = from.copyTo(Device.CPU)) {
      transfer(plain, buffer, false);
    }
  }

  private static boolean isPlain(Tensor tensor) {
    return tensor.device().isCpu() && tensor.isContiguous();
  }

  /**
   * In pieces, because a buffer over native memory holds under 2 GB. Java's copies keep the collector
   * running.
   */
  private static void transfer(Tensor tensor, Buffer buffer, boolean intoTensor) {
    int width = tensor.dtype().bytes();
    int size = (int) tensor.size();
    Resource memory = tensor.share.retain("the tensor");
    try {
      for (int done = 0, count; done < size; done += count) {
        count = Math.min(size - done, Integer.MAX_VALUE / width);
        ByteBuffer bytes = Native.bufferAt(tensor.layout.address + (long) done * width, count * width);
        Buffer window = viewLike(buffer, bytes.order(ByteOrder.nativeOrder()));
        Buffer piece = buffer.slice(done, count);
        put(intoTensor ? window : piece, intoTensor ? piece : window);
      }
    } finally {
      memory.release();
    }
  }

  /** A view of the remaining part that nobody else can move, with one item for each element. */
  private static Buffer elementsOf(Buffer buffer, DType dtype) {
    Objects.requireNonNull(buffer, "buffer");
    Objects.requireNonNull(dtype, "dtype");
    if (buffer instanceof ByteBuffer given) {
      ByteBuffer bytes = given.slice().order(given.order());
      if (dtype.bytes() == 1) return bytes;
      if (dtype.bytes() == 2) return bytes.asShortBuffer();
      return dtype.bytes() == 4 ? bytes.asIntBuffer() : bytes.asLongBuffer();
    }
    Class<? extends Buffer> suitable = typedBufferFor(dtype);
    if (!suitable.isInstance(buffer)) {
      throw TadpoleException.invalid("a " + buffer.getClass().getSimpleName() + " cannot hold " + dtype
                                     + "; expected a ByteBuffer"
                                     + (dtype.bytes() == 1 ? "" : " or " + suitable.getSimpleName()));
    }
    return buffer.slice();
  }

  private static Class<? extends Buffer> typedBufferFor(DType dtype) {
    if (dtype.bytes() == 1) return ByteBuffer.class;
    if (dtype.bytes() == 2) return ShortBuffer.class;
    if (dtype.bytes() == 4) return dtype.isFloat() ? FloatBuffer.class : IntBuffer.class;
    return dtype.isFloat() ? DoubleBuffer.class : LongBuffer.class;
  }

  private static void requireRoom(Buffer buffer, DType dtype, long[] shape) {
    if (buffer.remaining() < Layout.product(shape)) {
      throw TadpoleException.invalid("the buffer has room for " + buffer.remaining() + " elements of " + dtype
                                     + " after its position, but shape " + Layout.text(shape) + " has "
                                     + Layout.product(shape));
    }
  }

  private static ByteOrder orderOf(Buffer buffer) {
    if (buffer instanceof ShortBuffer shorts) return shorts.order();
    if (buffer instanceof IntBuffer ints) return ints.order();
    if (buffer instanceof LongBuffer longs) return longs.order();
    if (buffer instanceof FloatBuffer floats) return floats.order();
    return ((DoubleBuffer) buffer).order();
  }

  private static Buffer viewLike(Buffer model, ByteBuffer bytes) {
    if (model instanceof ShortBuffer) return bytes.asShortBuffer();
    if (model instanceof IntBuffer) return bytes.asIntBuffer();
    if (model instanceof LongBuffer) return bytes.asLongBuffer();
    if (model instanceof FloatBuffer) return bytes.asFloatBuffer();
    return model instanceof DoubleBuffer ? bytes.asDoubleBuffer() : bytes;
  }

  private static Buffer put(Buffer to, Buffer from) {
    if (to instanceof ShortBuffer shorts) return shorts.put((ShortBuffer) from);
    if (to instanceof IntBuffer ints) return ints.put((IntBuffer) from);
    if (to instanceof LongBuffer longs) return longs.put((LongBuffer) from);
    if (to instanceof FloatBuffer floats) return floats.put((FloatBuffer) from);
    if (to instanceof DoubleBuffer doubles) return doubles.put((DoubleBuffer) from);
    return ((ByteBuffer) to).put((ByteBuffer) from);
  }
}
