package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Numbers in place of tensors. Their rounding is Java code, so the cast op is a second opinion. */
class ScalarsTest extends Scoped {
  private static final List<DType> NARROW_FLOATS = List.of(DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32);

  /** Each power of two and the ties of each format above it, with their neighbours; and random values. */
  private static double[] doubles() {
    DoubleStream.Builder values = DoubleStream.builder();
    Random random = new Random(1);
    for (int exponent = -152; exponent <= 129; exponent++) {
      values.add(Math.scalb(random.nextDouble(), exponent)).add(Math.scalb(1.5, exponent));
      for (double tie : new double[] {0, 0x1p-8, 0x3p-8, 0x1p-11, 0x3p-11, 0x1p-24, 0x3p-24}) {
        values.add(Math.scalb(1 + tie, exponent)).add(Math.scalb(2 - tie, exponent));
      }
    }
    values.add(0).add(Double.MAX_VALUE).add(Double.NaN);
    return values.build()
        .flatMap(value -> DoubleStream.of(value, -value, Math.nextUp(value), Math.nextDown(value)))
        .toArray();
  }

  private static long[] integers() {
    return LongStream
        .concat(new Random(2).longs(100),
                LongStream.range(0, 64).flatMap(
                    bit -> LongStream.of(0, 8, 11, 24).map(tie -> 1L << bit | 1L << bit >>> tie)))
        .flatMap(value -> LongStream.of(value, value + 1, value - 1, -value, -value - 1))
        .toArray();
  }

  private static long[] bitsOf(Tensor narrow) {
    return narrow.reinterpret(narrow.dtype().bytes() == 2 ? DType.UINT16 : DType.UINT32).toLongArray();
  }

  private static void assertRounds(double value, double rounded, long bits, LongSupplier convert) {
    if ((Double.isInfinite(rounded) || rounded == 0) && rounded != value) {
      assertInvalid("does not fit", convert::getAsLong);
    } else {
      assertEquals(bits, convert.getAsLong(), () -> Double.toHexString(value));
    }
  }

  @Test
  void doublesRoundAsCastDoes() {
    double[] values = doubles();
    for (DType type : NARROW_FLOATS) {
      Tensor cast = Ops.cast(Tensor.of(values), type);
      double[] rounded = cast.toDoubleArray();
      long[] bits = bitsOf(cast);
      for (int index = 0; index < values.length; index++) {
        double value = values[index];
        assertRounds(value, rounded[index], bits[index], () -> Scalars.bitsOf(value, type));
      }
    }
  }

  @Test
  void integersRoundAsCastDoes() {
    long[] values = integers();
    for (DType type : NARROW_FLOATS) {
      Tensor cast = Ops.cast(Tensor.of(values), type);
      double[] rounded = cast.toDoubleArray();
      long[] bits = bitsOf(cast);
      for (int index = 0; index < values.length; index++) {
        long value = values[index];
        assertRounds(value, rounded[index], bits[index], () -> Scalars.bitsOf(value, type));
      }
    }
  }

  private static boolean fits(BigInteger value, DType type) {
    int bits = type == DType.BOOL ? 1 : 8 * type.bytes();
    return type.isSigned() ? value.bitLength() < bits : value.signum() >= 0 && value.bitLength() <= bits;
  }

  @Test
  void anIntegerTypeTakesExactlyTheValuesInItsRange() {
    double[] reals = {
        0,      -0.0, 1, -1, 2, 127, 128, 0x1p31, 0x1p53, -0x1p63, -0x1.1p63, 0x1p63, Math.nextDown(0x1p64),
        0x1p64, 1e300};
    for (DType type : Arrays.stream(DType.values()).filter(type -> !type.isFloat()).toList()) {
      for (long value : integers()) {
        if (fits(BigInteger.valueOf(value), type)) {
          assertEquals(value, Tensor.scalar(type, value).getLong());
        } else {
          assertInvalid(value + " does not fit " + type, () -> Tensor.scalar(type, value));
        }
      }
      for (double value : reals) {
        BigInteger exact = new BigDecimal(value).toBigIntegerExact();
        if (fits(exact, type)) {
          assertEquals(exact.longValue(), Tensor.scalar(type, value).getLong());
        } else {
          assertInvalid("does not fit " + type, () -> Tensor.scalar(type, value));
        }
      }
      for (double value : new double[] {0.5, Double.NaN, Double.POSITIVE_INFINITY}) {
        assertInvalid(value + " does not fit " + type, () -> Tensor.scalar(type, value));
      }
    }
  }

  @Test
  void aNumberTakesTheOtherOperandsType() {
    for (DType type : DType.values()) {
      Tensor x = Ops.cast(longs(0, 1), type);
      DType withLong = type == DType.BOOL ? DType.INT64 : type;
      DType withDouble = type.isFloat() ? type : DType.FLOAT64;
      assertTensor(Ops.cast(longs(3, 2), withLong), Ops.subtract(3, x));
      assertTensor(Ops.cast(floats(.5f, 1.5f), withDouble), Ops.add(x, .5));
      assertTensor(Ops.cast(longs(0, 7), withLong), Ops.where(mask("10"), x, 7));
      assertTensor(Ops.cast(floats(.5f, 1), withDouble), Ops.where(mask("10"), .5, x));
    }
    assertTensor(mask("1"), Ops.equals(floats(0.1f), 0.1));
    assertTensor(mask("01"), Ops.equals(longs(1L << 53, (1L << 53) + 1), (1L << 53) + 1));
  }

  @Test
  void aNumberThatDoesNotFitIsAnError() {
    assertInvalid("300 does not fit int8", () -> Ops.greater(Tensor.zeros(DType.INT8, 1), 300));
    assertInvalid("-1.0E9 does not fit float16",
                  () -> Ops.where(mask("1"), Tensor.zeros(DType.FLOAT16, 1), -1e9));
  }
}
