package tadpole.bench;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * What a careful Java programmer would write: primitive arrays, no branch on random data, and every core if
 * asked.
 */
final class PlainLoops {
  private final int pieces;

  PlainLoops(int threads) {
    pieces = threads;
  }

  private interface Piece {
    void run(int piece, int first, int end);
  }

  private void split(int count, Piece work) {
    IntStream.range(0, pieces).parallel().forEach(piece
                                                  -> work.run(piece, (int) ((long) count * piece / pieces),
                                                              (int) ((long) count * (piece + 1) / pieces)));
  }

  /** The mask holds 0 or 1. */
  void where(byte[] mask, float[] x, float[] y, float[] out) {
    split(out.length, (piece, first, end) -> {
      for (int i = first; i < end; i++) {
        int otherwise = Float.floatToRawIntBits(y[i]);
        out[i] = Float.intBitsToFloat(otherwise ^ ((otherwise ^ Float.floatToRawIntBits(x[i])) & -mask[i]));
      }
    });
  }

  /** The row and column of each 1. */
  long[] nonzero(byte[] mask, int columns) {
    int rows = mask.length / columns;
    int[] ends = new int[pieces + 1];
    split(rows, (piece, first, end) -> {
      int count = 0;
      for (int i = first * columns; i < end * columns; i++) count += mask[i];
      ends[piece + 1] = 2 * count;
    });
    Arrays.parallelPrefix(ends, Integer::sum);
    long[] coordinates = new long[ends[pieces]];
    split(rows, (piece, first, end) -> {
      int[] hits = new int[columns + 1];
      int next = ends[piece];
      for (int row = first; row < end; row++) {
        int count = 0;
        for (int column = 0; column < columns; column++) {
          hits[count] = column;
          count += mask[row * columns + column];
        }
        for (int hit = 0; hit < count; hit++) {
          coordinates[next++] = row;
          coordinates[next++] = hits[hit];
        }
      }
    });
    return coordinates;
  }

  /** For rows without NaN. Nearly every element fails one comparison with the k-th best so far. */
  void topK(float[] x, int columns, int k, float[] values, long[] indices) {
    split(x.length / columns, (piece, first, end) -> {
      for (int row = first; row < end; row++) {
        int best = row * k;
        Arrays.fill(values, best, best + k, Float.NEGATIVE_INFINITY);
        for (int at = row * columns, stop = at + columns;; at++) {
          at = nextAbove(x, at, stop, values[best + k - 1]);
          if (at == stop) break;
          int place = best + k - 1;
          for (; place > best && values[place - 1] < x[at]; place--) {
            values[place] = values[place - 1];
            indices[place] = indices[place - 1];
          }
          values[place] = x[at];
          indices[place] = at - row * columns;
        }
      }
    });
  }

  private static int nextAbove(float[] x, int first, int end, float floor) {
    for (int at = first; at < end; at++) {
      if (x[at] > floor) return at;
    }
    return end;
  }
}
