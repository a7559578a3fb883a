package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ViewTest extends Scoped {
  private static final long[] EXTREMES = {Long.MIN_VALUE, Long.MIN_VALUE + 1, Long.MAX_VALUE, 1L << 32,
                                          -(1L << 62)};

  private final Random random = new Random(4);

  /** A view, and a copy of what it should hold. */
  private record Model(Tensor view, long[] shape, int[] values) {
    /** {@code source} maps the new view's coordinates to this one's. */
    Model then(Tensor next, long[] nextShape, UnaryOperator<long[]> source) {
      int[] picked = new int[(int) Layout.product(nextShape)];
      for (int index = 0; index < picked.length; index++) {
        long[] coordinates = new long[nextShape.length];
        for (int axis = nextShape.length - 1, rest = index; axis >= 0; rest /= (int) nextShape[axis--])
          coordinates[axis] = rest % nextShape[axis];
        long[] from = source.apply(coordinates);
        long flat = 0;
        for (int axis = 0; axis < shape.length; axis++) flat = flat * shape[axis] + from[axis];
        picked[index] = values[(int) flat];
      }
      return new Model(next, nextShape, picked);
    }
  }

  private long bound() {
    return random.nextInt(3) == 0 ? EXTREMES[random.nextInt(EXTREMES.length)] : random.nextInt(-6, 7);
  }

  private static long[] with(long[] values, int index, long value) {
    long[] changed = values.clone();
    changed[index] = value;
    return changed;
  }

  private Model slice(Model model, int axis) {
    long length = model.shape[axis];
    long step = random.nextInt(6) == 0 ? bound() | 1 << 2 : new long[] {1, -1, 2, -2}[random.nextInt(4)];
    long start = random.nextBoolean() ? bound() : step > 0 ? 0 : -1;
    long stop = random.nextBoolean() ? bound() : step > 0 ? Long.MAX_VALUE : Long.MIN_VALUE;
    long from = start < 0 ? start + length : start;
    long to = stop < 0 ? stop + length : stop;
    List<Long> passed = new ArrayList<>();
    for (long position = 0; position < length; position++) {
      if (step > 0 && position >= from && position < to) passed.add(position);
      if (step < 0 && position <= from && position > to) passed.add(0, position);
    }
    int[] kept = IntStream.range(0, passed.size()).filter(place -> place % step == 0).toArray();
    return model.then(model.view.slice(axis, start, stop, step), with(model.shape, axis, kept.length),
                      at -> with(at, axis, passed.get(kept[(int) at[axis]])));
  }

  private Model at(Model model, int axis) {
    int rank = model.shape.length;
    long position = random.nextLong(model.shape[axis]);
    long[] shape = IntStream.range(0, rank)
                       .filter(other -> other != axis)
                       .mapToLong(other -> model.shape[other])
                       .toArray();
    return model.then(
        model.view.at(axis - rank, random.nextBoolean() ? position : position - model.shape[axis]), shape,
        at
        -> IntStream.range(0, rank)
               .mapToLong(other -> other == axis ? position : at[other < axis ? other : other - 1])
               .toArray());
  }

  private Model permute(Model model) {
    List<Integer> axes = new ArrayList<>(IntStream.range(0, model.shape.length).boxed().toList());
    Collections.shuffle(axes, random);
    return model.then(
        model.view.permute(axes.stream().mapToInt(axis -> axis).toArray()),
        axes.stream().mapToLong(axis -> model.shape[axis]).toArray(),
        at -> IntStream.range(0, at.length).mapToLong(axis -> at[axes.indexOf(axis)]).toArray());
  }

  private Model broadcast(Model model) {
    long[] shape = IntStream.rangeClosed(0, model.shape.length)
                       .mapToLong(axis
                                  -> axis == 0 || model.shape[axis - 1] == 1 ? random.nextInt(1, 3)
                                                                             : model.shape[axis - 1])
                       .toArray();
    return model.then(model.view.broadcastTo(shape), shape,
                      at
                      -> IntStream.range(0, model.shape.length)
                             .mapToLong(axis -> at[axis + 1] % model.shape[axis])
                             .toArray());
  }

  private Model step(Model model) {
    int choice = random.nextInt(6);
    if (model.shape.length == 0 || choice == 0) return broadcast(model);
    if (choice == 1) return permute(model);
    if (choice == 2 && model.view.isContiguous())
      return new Model(model.view.reshape(1, -1), new long[] {1, model.values.length}, model.values);
    int axis = random.nextInt(model.shape.length);
    return choice == 3 && model.shape[axis] > 0 ? at(model, axis) : slice(model, axis);
  }

  @Test
  void chainsOfViewsMatchANaiveModel() {
    Tensor base = counting(3, 4, 5);
    for (int chain = 0; chain < 1000; chain++) {
      Model model = new Model(base, base.shape(), IntStream.range(0, 60).toArray());
      for (int link = 0; link < 6; link++) {
        model = step(model);
        assertArrayEquals(model.shape, model.view.shape(), "chain " + chain);
        assertArrayEquals(model.values, model.view.toIntArray(), "chain " + chain);
      }
    }
  }

  @Test
  void theLargestStepsTakeOneElement() {
    assertArrayEquals(new int[] {4},
                      counting(5).slice(0, Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE).toIntArray());
    assertArrayEquals(new int[] {0},
                      counting(5).slice(0, Long.MIN_VALUE, Long.MAX_VALUE, Long.MAX_VALUE).toIntArray());
  }

  @Test
  void writesThroughAViewReachTheBaseAndSpareTheGaps() {
    Tensor base = counting(2, 3);
    Ops.addInto(base.permute().at(0, 1), counting(2), 10);
    assertArrayEquals(new int[] {0, 10, 2, 3, 11, 5}, base.toIntArray());
    assertEquals(base.address() + 12, base.at(0, 1).address());
  }

  @Test
  void badViewsAreRefused() {
    Tensor x = counting(2, 3);
    for (int axis : new int[] {2, -3, Integer.MIN_VALUE, Integer.MAX_VALUE}) {
      assertInvalid("axis " + axis + " is out of range for shape [2, 3]", () -> x.slice(axis, 0, 1));
      assertInvalid("axis " + axis + " is out of range", () -> x.at(axis, 0));
      assertInvalid("axis " + axis + " is out of range", () -> x.permute(0, axis));
    }
    for (long extreme : EXTREMES) {
      assertFails(TadpoleException.Code.INDEX_OUT_OF_RANGE, "index " + extreme, () -> x.at(0, extreme));
      assertInvalid("shape", () -> x.reshape(extreme, -1));
      assertInvalid("shape", () -> x.broadcastTo(extreme, extreme, 2, 3));
    }
    for (int[] axes : new int[][] {{0}, {0, 0}, {1, -1}, {0, 1, 0}}) {
      assertInvalid("axes " + Arrays.toString(axes) + " do not name each axis", () -> x.permute(axes));
    }
    assertInvalid("step is 0", () -> x.slice(0, 0, 1, 0));
    assertInvalid("is not in C order", () -> x.permute().reshape(6));
    assertInvalid("cannot be seen as [4, -1]", () -> x.reshape(4, -1));
    assertInvalid("shape [-1, -1] has a negative length beside its one -1", () -> x.reshape(-1, -1));
    assertInvalid("shape [-1, -2] has a negative length", () -> x.reshape(-1, -2));
    assertInvalid("could be any length", () -> x.slice(0, 0, 0).reshape(0, -1));
    assertInvalid("does not broadcast to [3]", () -> x.broadcastTo(3));
    assertInvalid("does not broadcast to [4, 3]", () -> x.broadcastTo(4, 3));
    assertInvalid("int32 cannot be seen as int64", () -> x.reinterpret(DType.INT64));
  }
}
