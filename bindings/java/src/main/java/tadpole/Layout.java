package tadpole;

import java.util.Arrays;

/** Where a tensor's elements lie. Strides count elements. Once made, no arithmetic on a layout overflows. */
final class Layout {
  private static final int MAX_RANK = 32;
  private static final long MAX_BYTES = 1L << 60;

  final long address;
  final DType dtype;
  final long[] shape;
  final long[] strides;

  /** Trusts the arrays, and keeps them. */
  Layout(long address, DType dtype, long[] shape, long[] strides) {
    this.address = address;
    this.dtype = dtype;
    this.shape = shape;
    this.strides = strides;
  }

  /** Checks a caller's description. Null strides mean C order. */
  static Layout of(long address, DType dtype, long[] givenShape, long[] givenStrides) {
    long[] shape = checkedShape(givenShape, dtype);
    long[] strides = givenStrides == null ? denseStrides(shape) : givenStrides.clone();
    if (strides.length != shape.length) {
      throw TadpoleException.invalid("strides " + text(strides) + " do not match shape " + text(shape));
    }
    Layout layout = new Layout(address, dtype, shape, layoutMatters(shape) ? strides : denseStrides(shape));
    if (layout.size() != 0) layout.requireAddressable();
    return layout;
  }

  private static boolean layoutMatters(long[] shape) {
    return product(shape) > 1;
  }

  static long[] checkedShape(long[] given, DType dtype) {
    long[] shape = given.clone();
    if (shape.length > MAX_RANK) {
      throw TadpoleException.invalid("the rank is " + shape.length + "; expected at most " + MAX_RANK);
    }
    long room = MAX_BYTES / dtype.bytes();
    for (long length : shape) {
      if (length < 0) throw TadpoleException.invalid("shape " + text(shape) + " has a negative length");
      room /= Math.max(length, 1);
    }
    if (room == 0) throw TadpoleException.invalid("shape " + text(shape) + " is too large for " + dtype);
    return shape;
  }

  private void requireAddressable() {
    if (address == 0) throw TadpoleException.invalid("the address is 0, but the shape is " + text(shape));
    if (address % dtype.bytes() != 0) {
      throw TadpoleException.invalid("the memory is not aligned to the " + dtype.bytes() + " bytes of a "
                                     + dtype);
    }
    long room = MAX_BYTES / dtype.bytes();
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] == 1) continue;
      long longest = room / (shape[axis] - 1);
      if (strides[axis] > longest || strides[axis] < -longest) {
        throw TadpoleException.invalid("shape " + text(shape) + " with strides " + text(strides)
                                       + " overflows the address space");
      }
      room -= Math.abs(strides[axis]) * (shape[axis] - 1);
    }
  }

  static long product(long[] shape) {
    long product = 1;
    for (long length : shape) product *= length;
    return product;
  }

  private static long[] denseStrides(long[] shape) {
    long[] strides = new long[shape.length];
    long stride = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      strides[axis] = stride;
      stride *= Math.max(shape[axis], 1);
    }
    return strides;
  }

  static String text(long[] values) {
    return Arrays.toString(values);
  }

  long size() {
    return product(shape);
  }

  boolean isContiguous() {
    long expected = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      if (shape[axis] != 1 && strides[axis] != expected) return size() == 0;
      expected *= shape[axis];
    }
    return true;
  }

  int axis(int given) {
    if (given < -shape.length || given >= shape.length) {
      throw TadpoleException.invalid("axis " + given + " is out of range for shape " + text(shape));
    }
    return given < 0 ? given + shape.length : given;
  }

  Layout slice(int givenAxis, long start, long stop, long step) {
    int axis = axis(givenAxis);
    if (step == 0) throw TadpoleException.invalid("step is 0");
    long first = bound(start, shape[axis], step);
    long distance = bound(stop, shape[axis], step) - first;
    long count = Long.signum(distance) == Long.signum(step) ? (distance - Long.signum(step)) / step + 1 : 0;
    Layout sliced =
        new Layout(count == 0 ? address : addressOf(axis, first), dtype, shape.clone(), strides.clone());
    sliced.shape[axis] = count;
    if (count > 1) sliced.strides[axis] *= step;
    return sliced;
  }

  Layout narrow(int givenAxis, long first, long count) {
    int axis = axis(givenAxis);
    if (count == 0) return slice(axis, 0, 0, 1);
    if (count < 0 || first < 0 || count > shape[axis] - first) {
      throw new TadpoleException(TadpoleException.Code.INDEX_OUT_OF_RANGE,
                                 count + " positions from " + first + " with step 1 do not fit in axis "
                                     + axis + " of shape " + text(shape));
    }
    return slice(axis, first, first + count, 1);
  }

  private static long bound(long given, long length, long step) {
    long lowest = step < 0 ? -1 : 0;
    return Math.max(lowest, Math.min(given < 0 ? given + length : given, length + lowest));
  }

  private long addressOf(int axis, long position) {
    return size() == 0 ? address : address + position * strides[axis] * dtype.bytes();
  }

  Layout at(int givenAxis, long index) {
    int axis = axis(givenAxis);
    if (index < -shape[axis] || index >= shape[axis]) {
      throw new TadpoleException(
          TadpoleException.Code.INDEX_OUT_OF_RANGE,
          "index " + index + " is out of range for axis " + axis + " of shape " + text(shape));
    }
    return new Layout(addressOf(axis, index < 0 ? index + shape[axis] : index), dtype, without(shape, axis),
                      without(strides, axis));
  }

  private static long[] without(long[] values, int index) {
    long[] rest = Arrays.copyOf(values, values.length - 1);
    System.arraycopy(values, index + 1, rest, index, rest.length - index);
    return rest;
  }

  Layout permute(int[] givenAxes) {
    int[] axes = givenAxes.clone();
    int rank = shape.length;
    Layout permuted = new Layout(address, dtype, new long[rank], new long[rank]);
    long seen = 0;
    for (int place = 0; place < rank && (axes.length == 0 || axes.length == rank); place++) {
      int axis = axes.length == 0 ? rank - 1 - place : axis(axes[place]);
      seen |= 1L << axis;
      permuted.shape[place] = shape[axis];
      permuted.strides[place] = strides[axis];
    }
    if (Long.bitCount(seen) != rank || axes.length > rank) {
      throw TadpoleException.invalid("axes " + Arrays.toString(axes) + " do not name each axis of shape "
                                     + text(shape) + " once");
    }
    return permuted;
  }

  Layout broadcastTo(long[] given) {
    long[] target = checkedShape(given, dtype);
    long[] repeated = new long[target.length];
    int added = target.length - shape.length;
    for (int axis = 0; axis < shape.length; axis++) {
      if (added < 0 || (shape[axis] != 1 && shape[axis] != target[added + axis])) {
        throw TadpoleException.invalid("shape " + text(shape) + " does not broadcast to " + text(target));
      }
      if (shape[axis] != 1) repeated[added + axis] = strides[axis];
    }
    return new Layout(address, dtype, target, repeated);
  }

  Layout reshape(long[] given) {
    if (!isContiguous()) {
      throw TadpoleException.invalid("shape " + text(shape) + " with strides " + text(strides)
                                     + " is not in C order; Ops.reshape copies it");
    }
    long[] target = given.clone();
    int unknown = 0;
    while (unknown < target.length && target[unknown] != -1) unknown++;
    if (unknown < target.length) {
      if (Arrays.stream(target).filter(length -> length < 0).count() > 1) {
        throw TadpoleException.invalid("shape " + text(given) + " has a negative length beside its one -1");
      }
      target[unknown] = 1;
      long known = product(checkedShape(target, dtype));
      if (known == 0)
        throw TadpoleException.invalid("the -1 in shape " + text(given) + " could be any length");
      target[unknown] = size() / known;
    }
    if (product(checkedShape(target, dtype)) != size()) {
      throw TadpoleException.invalid("shape " + text(shape) + " cannot be seen as " + text(given));
    }
    return new Layout(address, dtype, target, denseStrides(target));
  }

  Layout reinterpret(DType other) {
    if (other.bytes() != dtype.bytes()) {
      throw TadpoleException.invalid(dtype + " cannot be seen as " + other
                                     + ", which has another size; Ops.cast converts");
    }
    return new Layout(address, other, shape, strides);
  }

  @Override
  public String toString() {
    return dtype + " " + text(shape);
  }
}
