package tadpole.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Times parties in turns, so that they meet the same noise. */
final class Race {
  private static final int ROUNDS = 151;
  private static final long WARM_UP_NANOS = 500_000_000, TURN_NANOS = 8_000_000;
  private static final long SPIN_DOWN_NANOS = 3_000_000; // lets the last party's threads go to sleep

  /** Makes that many calls, and returns the nanoseconds that they took. */
  interface Runner {
    long time(int calls);
  }

  private final double[][] nanos;

  Race(Runner... parties) {
    int[] calls = Arrays.stream(parties).mapToInt(Race::callsPerTurn).toArray();
    nanos = new double[parties.length][ROUNDS];
    List<Integer> order = new ArrayList<>(IntStream.range(0, parties.length).boxed().toList());
    Random random = new Random(1);
    for (int round = 0; round < ROUNDS; round++) {
      Collections.shuffle(order, random); // who went before matters
      for (int party : order) {
        LockSupport.parkNanos(SPIN_DOWN_NANOS);
        parties[party].time(2);
        nanos[party][round] = (double) parties[party].time(calls[party]) / calls[party];
      }
    }
  }

  static Runner runner(Runnable call) {
    return calls -> {
      long start = System.nanoTime();
      for (int done = 0; done < calls; done++) call.run();
      return System.nanoTime() - start;
    };
  }

  private static int callsPerTurn(Runner party) {
    int calls = 1;
    for (long spent = 0; spent < WARM_UP_NANOS;) {
      long took = party.time(calls);
      spent += took;
      calls = (int) Math.max(2, Math.min(2L * calls, calls * TURN_NANOS / Math.max(took, 1)));
    }
    return calls;
  }

  /** The median time of one call. */
  double nanos(int party) {
    return median(nanos[party].clone());
  }

  /** The median, over the rounds, of one party's time divided by another's. */
  double ratio(int party, int other) {
    double[] ratios = new double[ROUNDS];
    Arrays.setAll(ratios, round -> nanos[party][round] / nanos[other][round]);
    return median(ratios);
  }

  private static double median(double[] values) {
    Arrays.sort(values);
    return values[values.length / 2];
  }
}
