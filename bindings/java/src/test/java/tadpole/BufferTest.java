package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Memory that Tadpole does not own: NIO buffers and raw addresses. */
class BufferTest extends Scoped {
  private static ByteBuffer directInts(int... values) {
    ByteBuffer buffer = direct(4 * values.length);
    buffer.asIntBuffer().put(values);
    return buffer;
  }

  private static Tensor wrapInts(long address, long[] shape, long[] strides, Runnable onRelease) {
    return Tensor.wrapAddress(address, DType.INT32, shape, strides, Device.CPU, onRelease);
  }

  @Test
  void wrapsFromThePositionToTheLimitWithoutACopy() {
    ByteBuffer buffer = directInts(1, 2, 3, 4, 5).position(4).limit(18);
    Tensor tensor = Tensor.wrap(buffer, DType.INT32);
    buffer.putInt(8, 30);
    assertArrayEquals(new int[] {2, 30, 4}, tensor.toIntArray());
    Ops.addInto(tensor, tensor, 1);
    assertEquals(List.of(4, 18), List.of(buffer.position(), buffer.limit()));
    assertEquals(directInts(1, 3, 31, 5, 5), buffer.clear());
    assertArrayEquals(new int[] {3, 31, 5, 5},
                      Tensor.wrap(buffer.position(4), DType.INT32, 2, 2).toIntArray());
  }

  @Test
  void typedBuffersCountTheirPositionInElements() {
    ByteBuffer bytes = direct(32);
    for (int index = 0; index < 32; index++) bytes.put(index, (byte) index);
    Map<DType, Buffer> buffers =
        Map.of(DType.UINT8, bytes.duplicate(), DType.BFLOAT16, bytes.asShortBuffer(), DType.UINT32,
               bytes.asIntBuffer(), DType.INT64, bytes.asLongBuffer(), DType.FLOAT32, bytes.asFloatBuffer(),
               DType.FLOAT64, bytes.asDoubleBuffer());
    buffers.forEach((type, buffer) -> {
      assertEquals(2 * type.bytes(), bytesOf(Tensor.wrap(buffer.position(2), type, 1))[0]);
    });
    assertInvalid("cannot hold int32; expected a ByteBuffer or IntBuffer",
                  () -> Tensor.wrap(bytes.asFloatBuffer(), DType.INT32));
    assertInvalid("cannot hold uint16; expected a ByteBuffer or ShortBuffer",
                  () -> Tensor.wrap(bytes.asCharBuffer(), DType.UINT16));
  }

  @Test
  void unsuitableBuffersAreNotWrapped() {
    assertInvalid("byte order is BIG_ENDIAN", () -> Tensor.wrap(ByteBuffer.allocateDirect(8), DType.INT32));
    assertInvalid("byte order is BIG_ENDIAN",
                  () -> Tensor.wrap(ByteBuffer.allocateDirect(8).asIntBuffer(), DType.INT32));
    assertEquals(8, Tensor.wrap(ByteBuffer.allocateDirect(8), DType.INT8).size());
    assertInvalid("on the heap", () -> Tensor.wrap(IntBuffer.allocate(2), DType.INT32));
    assertInvalid("not aligned to the 4 bytes", () -> Tensor.wrap(direct(16).position(1), DType.INT32, 2));
    assertInvalid("room for 3 elements of int32 after its position, but shape [2, 2] has 4",
                  () -> Tensor.wrap(direct(16).position(4), DType.INT32, 2, 2));
    assertInvalid("room for 3 elements", () -> Tensor.wrap(direct(16).limit(15), DType.INT32, 4));
    assertInvalid("room for 4 elements", () -> Tensor.wrap(direct(16), DType.INT32, (1L << 32) + 1));
    assertInvalid("too large", () -> Tensor.wrap(direct(16), DType.INT32, 1L << 32, 1L << 32));
  }

  @Test
  void emptyBuffersAreEmptyTensors() {
    for (ByteBuffer empty : List.of(direct(0), direct(3).position(3))) {
      Tensor tensor = Tensor.wrap(empty, DType.FLOAT64);
      assertArrayEquals(new long[] {0}, Ops.add(tensor, 1).copyFrom(empty).shape());
    }
  }

  @Test
  void readOnlyMemoryIsNeverWritten() {
    ByteBuffer buffer = directInts(1, 2);
    Tensor wrapped = Tensor.wrap(buffer.asReadOnlyBuffer().order(buffer.order()), DType.INT32);
    for (Tensor tensor : List.of(wrapped, wrapped.slice(0, 0, 2),
                                 wrapped.permute().reshape(2).broadcastTo(2).reinterpret(DType.INT32),
                                 Tensor.wrap(buffer.asIntBuffer().asReadOnlyBuffer(), DType.INT32),
                                 Tensor.wrap(buffer, DType.INT32).asReadOnly())) {
      assertInvalid("add: output 'out' is read-only", () -> Ops.addInto(tensor, tensor, 1));
      assertInvalid("output 0 is read-only",
                    () -> Op.find("identity").runInto(List.of(tensor), List.of(counting(2)), Map.of()));
      assertInvalid("read-only", () -> tensor.copyFrom(counting(2)));
      assertInvalid("read-only", () -> tensor.copyFrom(IntBuffer.allocate(2)));
      assertArrayEquals(new int[] {1, 2}, tensor.toIntArray());
      assertFalse(tensor.copy().isReadOnly());
    }
    assertInvalid("the buffer is read-only", () -> counting(2).copyTo(buffer.asReadOnlyBuffer()));
  }

  @Test
  void copiesFollowTheBuffersOrderAndLeaveItsPosition() {
    for (ByteOrder order : List.of(ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN)) {
      for (ByteBuffer buffer : List.of(ByteBuffer.allocate(20), ByteBuffer.allocateDirect(20))) {
        buffer.order(order).position(1).put(17, (byte) 9);
        counting(2, 2).permute().copyTo(buffer);
        assertEquals(List.of(1, 2, 1, 3, 9),
                     List.of(buffer.position(), buffer.getInt(5), buffer.getInt(9), buffer.getInt(13),
                             (int) buffer.get(17)));
        Tensor target = Tensor.zeros(DType.INT32, 2, 2);
        target.permute().copyFrom(buffer.asIntBuffer().asReadOnlyBuffer());
        assertTensor(counting(2, 2), target);
        assertInvalid("room for 4 elements", () -> counting(5).copyTo(buffer));
        assertInvalid("room for 4 elements", () -> counting(5).copyFrom(buffer));
      }
    }
    assertTensor(floats(2, 3), floats(0, 0).copyFrom(FloatBuffer.wrap(new float[] {1, 2, 3}, 1, 2)));
  }

  @Test
  void aCopyMayOverlapItsBuffer() {
    ByteBuffer buffer = directInts(1, 2, 3, 4);
    Tensor.wrap(buffer, DType.INT32, 3).copyTo(buffer.position(4));
    assertEquals(directInts(1, 1, 2, 3), buffer.clear());
  }

  @Test
  void aViewKeepsItsBufferAliveUntilItIsClosed() throws InterruptedException {
    ByteBuffer buffer = directInts(1, 2);
    WeakReference<Object> watched = new WeakReference<>(buffer);
    Tensor base = Tensor.wrap(buffer, DType.INT32);
    Tensor view = base.at(0, 1);
    buffer = null;
    base.close();
    System.gc();
    assertNotNull(watched.get());
    assertEquals(2, view.getLong());
    view.close();
    collectUntil(() -> watched.get() == null);
  }

  @Test
  void wrapsAnAddressWithAnyStrides() {
    long address = counting(6).address();
    long[] shape = {2, 3};
    assertTensor(counting(2, 3), wrapInts(address, shape, null, null));
    assertArrayEquals(new int[] {0, 2, 4, 1, 3, 5},
                      wrapInts(address, shape, new long[] {1, 2}, null).toIntArray());
    assertArrayEquals(new int[] {5, 4, 3, 5, 4, 3},
                      wrapInts(address + 20, shape, new long[] {0, -1}, null).toIntArray());
    for (long unused : new long[] {Long.MIN_VALUE, Long.MAX_VALUE}) {
      Tensor row = wrapInts(address, new long[] {1, 2}, new long[] {unused, 2}, null);
      assertArrayEquals(new int[] {1, 3}, Ops.add(row, 1).toIntArray());
    }
    assertArrayEquals(new int[0], wrapInts(0, new long[] {0, 3}, null, null).copy().toIntArray());
  }

  @Test
  void badDescriptionsOfMemoryAreRefusedAndNotReleased() {
    long address = counting(6).address();
    long[] three = {3};
    Runnable never = () -> fail("released");
    assertInvalid("the address is 0", () -> wrapInts(0, three, null, never));
    assertInvalid("not aligned", () -> wrapInts(address + 2, three, null, never));
    assertInvalid("strides [1, 1] do not match shape [3]",
                  () -> wrapInts(address, three, new long[] {1, 1}, never));
    for (long stride : new long[] {Long.MIN_VALUE, Long.MAX_VALUE, 1L << 62}) {
      assertInvalid("overflows the address space",
                    () -> wrapInts(address, three, new long[] {stride}, never));
    }
  }

  @Test
  void onReleaseRunsOnceAfterTheLastView() {
    AtomicInteger releases = new AtomicInteger();
    Tensor base = wrapInts(counting(2).address(), new long[] {2}, null, releases::incrementAndGet);
    Tensor view = base.at(0, 1);
    base.close();
    base.close();
    assertEquals(1, view.getLong());
    assertEquals(0, releases.get());
    view.close();
    view.close();
    assertEquals(1, releases.get());
  }
}
