package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import tadpole.packaging.Programs;

class TensorTest extends Scoped {
  @Test
  void everyTypeKeepsEveryBit() {
    assertEquals(13, DType.values().length);
    for (DType type : DType.values()) {
      byte[] bytes = new byte[4096 * type.bytes()];
      new Random(3).nextBytes(bytes);
      Tensor tensor =
          Tensor.zeros(type, 64, 64).copyFrom(ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()));
      Tensor moved = Ops.permute(tensor).permute().copy();
      assertEquals(type, moved.dtype());
      assertArrayEquals(bytes, bytesOf(moved));
      assertTrue(moved.toString().startsWith(type + " [64, 64]"), moved.toString());
    }
  }

  @Test
  void primitiveArraysComeBackAsTheyWent() {
    boolean[] truths = {true, false};
    byte[] bytes = {Byte.MIN_VALUE, Byte.MAX_VALUE};
    short[] shorts = {Short.MIN_VALUE, Short.MAX_VALUE};
    int[] ints = {Integer.MIN_VALUE, Integer.MAX_VALUE};
    long[] longs = {Long.MIN_VALUE, (1L << 53) + 1};
    assertArrayEquals(truths, Tensor.of(truths).toBooleanArray());
    assertArrayEquals(bytes, Tensor.of(bytes).toByteArray());
    assertArrayEquals(shorts, Tensor.of(shorts).toShortArray());
    assertArrayEquals(ints, Tensor.of(ints).toIntArray());
    assertArrayEquals(longs, Tensor.of(longs).toLongArray());
    float[] floats = floats(-0f, Float.intBitsToFloat(0xFFC12345)).toFloatArray();
    assertEquals(List.of(0x80000000, 0xFFC12345),
                 List.of(Float.floatToRawIntBits(floats[0]), Float.floatToRawIntBits(floats[1])));
    double[] doubles = Tensor.of(new double[] {Double.longBitsToDouble(0x7FF8000000012345L)}).toDoubleArray();
    assertEquals(0x7FF8000000012345L, Double.doubleToRawLongBits(doubles[0]));
  }

  @Test
  void arraysWiden() {
    Tensor minusOne = Tensor.of(new byte[] {-1});
    assertArrayEquals(new short[] {-1}, minusOne.toShortArray());
    assertArrayEquals(new short[] {255}, minusOne.reinterpret(DType.UINT8).toShortArray());
    assertArrayEquals(new byte[] {1}, minusOne.reinterpret(DType.BOOL).toByteArray());
    assertArrayEquals(new long[] {-1}, longs(-1).reinterpret(DType.UINT64).toLongArray());
    Tensor halves = Tensor.of(new short[] {0x3C00, (short) 0xC000});
    assertArrayEquals(new float[] {1, -2}, halves.reinterpret(DType.FLOAT16).toFloatArray());
    assertArrayEquals(new double[] {0x1p-7, -2}, halves.reinterpret(DType.BFLOAT16).toDoubleArray());
  }

  @Test
  void arraysTakeEveryValueThatFitsExactly() {
    assertArrayEquals(new int[] {Integer.MIN_VALUE, Integer.MAX_VALUE},
                      longs(-1L << 31, (1L << 31) - 1).toIntArray());
    assertArrayEquals(new byte[] {-128, 127}, floats(-128, 127).toByteArray());
    assertArrayEquals(new short[] {0, 2, 1, 3}, counting(2, 2).permute().toShortArray());
    assertArrayEquals(new int[] {3, 1}, longs(1, 2, 3).slice(0, -1, Long.MIN_VALUE, -2).toIntArray());
    assertArrayEquals(new boolean[] {false, true}, longs(0, 1).toBooleanArray());
    assertArrayEquals(new float[] {1, 0}, mask("10").toFloatArray());
    assertArrayEquals(new double[] {-0x1p63, 0x1p53}, longs(Long.MIN_VALUE, 1L << 53).toDoubleArray());
    assertArrayEquals(new float[] {0x1.8p63f}, longs(3L << 62).reinterpret(DType.UINT64).toFloatArray());
    assertArrayEquals(new float[] {-0f, Float.NaN, Float.NEGATIVE_INFINITY},
                      Tensor.of(new double[] {-0.0, Double.NaN, Double.NEGATIVE_INFINITY}).toFloatArray());
    assertArrayEquals(new int[0], Tensor.zeros(DType.INT64, 0, 3).toIntArray());
    assertArrayEquals(counting(20_000).toIntArray(), Tensor.of(counting(20_000).toLongArray()).toIntArray());
    assertEquals(Long.MIN_VALUE, floats(-0x1p63f).getLong(0));
  }

  @Test
  void arraysNameTheFirstValueThatDoesNotFit() {
    assertInvalid("element 1 of int64 [3] is 2147483648, which int32 cannot hold exactly",
                  () -> longs(1, 1L << 31, 1L << 32).toIntArray());
    assertInvalid("element 32768 of int32 [40000] is 32768", () -> counting(40_000).toShortArray());
    assertInvalid("is 18446744073709551615", () -> longs(-1).reinterpret(DType.UINT64).toIntArray());
    assertInvalid("is 9007199254740993", () -> longs((1L << 53) + 1).toDoubleArray());
    assertInvalid("is 9223372036854775807", () -> longs(Long.MAX_VALUE).toDoubleArray());
    assertInvalid("is 16777217", () -> Tensor.of(new int[] {(1 << 24) + 1}).toFloatArray());
    assertInvalid("is 0.1, which float32", () -> Tensor.of(new double[] {0.1}).toFloatArray());
    assertInvalid("is 2, which bool", () -> longs(2).toBooleanArray());
    for (float value : new float[] {1.5f, 0x1p63f, Float.NaN, Float.POSITIVE_INFINITY})
      assertInvalid("is " + (double) value + ", which int64", () -> floats(value).toLongArray());
  }

  @Test
  void narrowTakesACountAndClampsNothing() {
    assertArrayEquals(new int[] {2, 3, 4}, counting(6).narrow(0, 2, 3).toIntArray());
    assertArrayEquals(new int[] {1, 2, 4, 5}, counting(2, 3).narrow(-1, 1, 2).toIntArray());
    assertArrayEquals(new long[] {0}, counting(6).narrow(0, 99, 0).shape());
    for (long[] range : new long[][] {{4, 3}, {-1, 1}, {2, -1}, {Long.MAX_VALUE, 2}, {2, Long.MAX_VALUE}}) {
      assertFails(TadpoleException.Code.INDEX_OUT_OF_RANGE,
                  range[1] + " positions from " + range[0] + " with step 1 do not fit in axis 0 of shape [6]",
                  () -> counting(6).narrow(0, range[0], range[1]));
    }
    assertInvalid("axis 1 is out of range", () -> counting(6).narrow(1, 0, 0));
  }

  @Test
  void theDefaultThreadLimitIsTheJvmsUnlessTheEnvironmentStatesOne() throws Exception {
    for (String[] stated : new String[][] {{"", "5 7 5"}, {"0", "5 7 5"}, {"3", "3 7 3"}}) {
      ProcessBuilder program =
          Programs.java(List.of("-XX:ActiveProcessorCount=5", "-cp", System.getProperty("java.class.path"),
                                ThreadLimits.class.getName()));
      program.environment().put("TADPOLE_THREADS", stated[0]);
      assertEquals(stated[1], Programs.outputOf(program.start()));
    }
  }

  static final class ThreadLimits {
    public static void main(String[] arguments) {
      System.out.print(Tadpole.threadLimit());
      for (int threads : new int[] {7, 0}) {
        Tadpole.setThreadLimit(threads);
        System.out.print(" " + Tadpole.threadLimit());
      }
    }
  }

  @Test
  void describesItself() {
    Tensor tensor = Tensor.of(new int[] {0, 1, 2, 3, 4, 5}, 2, 3);
    tensor.shape()[0] = 9;
    tensor.strides()[0] = 9;
    assertArrayEquals(new long[] {2, 3}, tensor.shape());
    assertArrayEquals(new long[] {3, 1}, tensor.strides());
    assertEquals(
        List.of(2, 6L, true, false, Device.CPU),
        List.of(tensor.rank(), tensor.size(), tensor.isContiguous(), tensor.isReadOnly(), tensor.device()));
    assertEquals(3, tensor.getLong(-1, 0));
    assertEquals(2.5, floats(1, 2.5f).getDouble(1));
    assertInvalid("coordinates [1] do not match shape [2, 3]", () -> tensor.getLong(1));
    assertFails(TadpoleException.Code.INDEX_OUT_OF_RANGE,
                "index 3 is out of range for axis 1 of shape [2, 3]", () -> tensor.getLong(0, 3));
  }

  @Test
  void printsReadably() {
    Tensor tensor = counting(2, 3);
    assertEquals("int32 [2, 3]\n[[0, 1, 2],\n [3, 4, 5]]", tensor.toString());
    assertTrue(tensor.at(0, 0).broadcastTo(1L << 50, 3).toString().length() < 20_000);
    tensor.close();
    assertEquals("int32 [2, 3], closed", tensor.toString());
  }

  @Test
  void emptyTensorsAndEveryRankWork() {
    assertArrayEquals(new float[0], Ops.add(floats(), 1).toFloatArray());
    assertArrayEquals(new long[] {0, 2}, Ops.nonzero(Tensor.zeros(DType.BOOL, 3, 0)).shape());
    assertEquals(0, Tensor.zeros(DType.INT8).rank());
    long[] ones = new long[32];
    Arrays.fill(ones, 1);
    Tensor deep = counting(ones);
    assertEquals(5, Ops.where(mask("0"), deep, Ops.add(deep, 5)).getLong(new long[32]));
  }

  @Test
  void badShapesAreRefused() {
    assertInvalid("the rank is 33", () -> Tensor.zeros(DType.INT8, new long[33]));
    assertInvalid("shape [2, -1] has a negative length", () -> Tensor.zeros(DType.INT8, 2, -1));
    assertInvalid("is too large", () -> Tensor.zeros(DType.INT8, 1L << 32, 1L << 32));
    assertInvalid("is too large", () -> Tensor.zeros(DType.INT8, 0, Long.MAX_VALUE));
    assertInvalid("got 3 values for shape [2, 2]", () -> Tensor.of(new int[3], 2, 2));
    assertInvalid("got 5 values for shape [2, 2]", () -> Tensor.of(new int[5], 2, 2));
    assertInvalid("[3]", () -> counting(2).copyFrom(counting(3)));
  }

  @Test
  void theCpuIsTheFirstDeviceAndAMissingGpuIsAnError() {
    assertEquals(Device.CPU, Device.all().get(0));
    Device.CPU.synchronize();
    Device missing = Device.cuda(999);
    assertEquals("cpu cuda:999", Device.CPU + " " + missing);
    assertEquals(Device.cuda(999), missing);
    assertEquals(Device.cuda(999).hashCode(), missing.hashCode());
    assertNotEquals(Device.CPU, Device.cuda(0));
    assertInvalid("the GPU's number is -1", () -> Device.cuda(-1));
    assertFails(TadpoleException.Code.UNSUPPORTED, "", missing::synchronize);
    assertFails(TadpoleException.Code.UNSUPPORTED, "", () -> floats(1).copyTo(missing));
    assertFails(TadpoleException.Code.UNSUPPORTED, "",
                () -> Tensor.wrapAddress(64, DType.INT8, new long[] {1}, null, missing, null));
  }

  @Test
  void opsRunOnEveryDevice() {
    for (Device device : Device.all()) {
      Tensor x = floats(1, 5, 3).copyTo(device);
      Tensor result = Ops.where(Ops.greater(x, 2), x, 0);
      assertEquals(device, result.device());
      assertTensor(floats(0, 5, 3), result);
    }
  }

  @Test
  void theThreadLimitCanBeSetAndRestored() {
    int usual = Tadpole.threadLimit();
    Tadpole.setThreadLimit(1);
    assertEquals(1, Tadpole.threadLimit());
    assertInvalid("-1", () -> Tadpole.setThreadLimit(-1));
    Tadpole.setThreadLimit(0);
    assertEquals(usual, Tadpole.threadLimit());
    assertTrue(Tadpole.version().matches("\\d+\\.\\d+\\.\\d+"));
    assertTrue(Tadpole.simdTarget().matches("avx512|avx2|sse4|neon|baseline"));
  }

  @Test
  void aTensorMayBeOverTwoGigabytes() {
    long far = (1L << 31) + 5;
    try (Tensor big = Tensor.zeros(DType.INT8, far + 3)) {
      big.at(0, far).copyFrom(Tensor.scalar(DType.INT8, 7));
      assertEquals(far, Ops.argmax(big).getLong());
      assertArrayEquals(new byte[] {7, 0}, Ops.gather(big, longs(far, far - (1L << 31))).toByteArray());
      assertArrayEquals(new byte[] {0, 7, 0, 0}, big.slice(0, far - 1, Long.MAX_VALUE).toByteArray());
      assertTrue(Tadpole.nativeBytes() > far);
      assertInvalid("too many elements for a Java array", big::toByteArray);
    }
  }
}
