package tadpole;

/**
 * Says when the use of one native resource calls for a collection: once it has grown by the limit since its
 * lowest point after the last one. Whoever changes it holds {@link Watch#SWEEPING}.
 */
final class Budget {
  private final long limit;
  private long lowest;
  private long allowance;
  private long highestLive;
  private volatile long floor;
  private volatile long threshold;

  Budget(long limit) {
    this.limit = limit;
    threshold = allowance = limit;
  }

  /** Whether {@link #isExceededBy} need not be asked. It takes no lock. */
  boolean admits(long used) {
    return used <= threshold && used >= floor;
  }

  boolean isExceededBy(long used) {
    if (used < lowest) {
      setLowest(used);
      threshold = Math.min(threshold, lowest + allowance);
    }
    return used > threshold;
  }

  /** Admits nobody until {@link #reopen}, so that what a collection leaves is really live. */
  void close() {
    threshold = -1;
  }

  /** {@code room} is how much more the system would give. Half is let out before it is asked again. */
  void reopen(long freed, long live, long room) {
    boolean wasFutile = freed < limit / 2;
    if (wasFutile && live <= highestLive + allowanceAbove(highestLive)) {
      // The program closes what it makes and has come back up, which must not cost a collection each time.
      allowance = Math.max(allowance, 2 * (live - lowest));
    } else {
      setLowest(live);
      allowance = allowanceAbove(live);
      highestLive = live;
    }
    threshold = room > 0 ? Math.min(lowest + allowance, live + room / 2) : live - 1;
  }

  /** It grows with what is live, so that filling a large memory takes few collections. */
  private long allowanceAbove(long live) {
    return Math.max(limit, live / 4);
  }

  private void setLowest(long used) {
    lowest = used;
    floor = used - limit / 8;
  }
}
