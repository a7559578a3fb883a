import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.CollectionAccumulator;
import tadpole.Tadpole;

/** Runs FilteredSearch on two executors, and compares it with one process and with plain Java. */
public final class ClusterCheck {
  private static final int ITEMS = 40_000;
  private static final int DIMENSIONS = 64;
  private static final int QUERIES = 16;
  private static final int K = 10;
  private static final int PARTITIONS = 8;

  private ClusterCheck() {}

  public static void main(String[] arguments) throws IOException {
    FilteredSearch search = new FilteredSearch(vector(-1, QUERIES * DIMENSIONS), DIMENSIONS, K);
    try (JavaSparkContext spark = new JavaSparkContext()) {
      CollectionAccumulator<Long> searchers = spark.sc().collectionAccumulator();
      compare(spark, searchers, search, "a third allowed", items(ITEMS, id -> id % 3 == 0));
      compare(spark, searchers, search, "fewer than k in each partition", items(ITEMS, id -> id % 2000 == 7));
      compare(spark, searchers, search, "fewer than k in all", items(ITEMS, id -> id % 9000 == 1));
      compare(spark, searchers, search, "none allowed", items(100, id -> false));
      compare(spark, searchers, search, "empty partitions", items(PARTITIONS / 2, id -> true));

      List<Integer> limits = spark.parallelize(List.of(0, 1), 2).map(task -> Tadpole.threadLimit()).collect();
      require(limits.equals(List.of(1, 1)), "tasks of one core had the thread limits " + limits);

      Set<Long> executors = new TreeSet<>(searchers.value());
      long driver = ProcessHandle.current().pid();
      require(executors.size() == 2 && !executors.contains(driver), "tasks ran in processes " + executors);
      requireLoopbackOnly(driver);
      for (long executor : executors) requireLoopbackOnly(executor);
      System.out.println("Driver " + driver + " and executors " + executors + " listened on loopback only.");
    }
  }

  private static void compare(JavaSparkContext spark, CollectionAccumulator<Long> searchers,
                              FilteredSearch search, String name, List<FilteredSearch.Item> items) {
    JavaRDD<FilteredSearch.Item> partitioned =
        spark.parallelize(items, PARTITIONS).mapPartitions(partition -> {
          searchers.add(ProcessHandle.current().pid());
          return partition;
        });
    List<List<FilteredSearch.Hit>> hits = search.run(partitioned);
    require(hits.equals(search.search(items.iterator())), name + ": the cluster differs from one process");
    require(hits.equals(
                IntStream.range(0, QUERIES).mapToObj(query -> plainSearch(search, query, items)).toList()),
            name + ": the cluster differs from plain Java");
    System.out.println(name + ": " + hits.get(0).size() + " hits for each query, the same as in one process");
  }

  /** Small integers, so that sums are exact in any order. */
  private static float[] vector(long seed, int length) {
    Random random = new Random(seed);
    float[] vector = new float[length];
    for (int i = 0; i < length; ++i) vector[i] = random.nextInt(9) - 4;
    return vector;
  }

  /** Each embedding recurs under many ids, which are shuffled, so that ties cross partitions. */
  private static List<FilteredSearch.Item> items(int count, LongPredicate allowed) {
    List<FilteredSearch.Item> items = new ArrayList<>();
    for (long id = 0; id < count; ++id) {
      items.add(new FilteredSearch.Item(id, vector(id % 2003, DIMENSIONS), allowed.test(id)));
    }
    Collections.shuffle(items, new Random(count));
    return items;
  }

  private static List<FilteredSearch.Hit> plainSearch(FilteredSearch search, int query,
                                                      List<FilteredSearch.Item> items) {
    List<FilteredSearch.Hit> hits = new ArrayList<>();
    for (FilteredSearch.Item item : items) {
      float score = 0;
      for (int i = 0; i < DIMENSIONS; ++i)
        score += search.queries()[query * DIMENSIONS + i] * item.embedding()[i];
      if (item.allowed()) hits.add(new FilteredSearch.Hit(item.id(), score));
    }
    hits.sort(Comparator.comparingDouble(FilteredSearch.Hit::score)
                  .reversed()
                  .thenComparingLong(FilteredSearch.Hit::id));
    return hits.subList(0, Math.min(K, hits.size()));
  }

  private static void requireLoopbackOnly(long pid) throws IOException {
    Set<String> open = new HashSet<>();
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + pid + "/fd"))) {
      for (Path descriptor : descriptors.toList()) {
        try {
          open.add(Files.readSymbolicLink(descriptor).toString());
        } catch (NoSuchFileException closedMeanwhile) {
          continue;
        }
      }
    }
    // run.sh keeps the JVMs to IPv4. The columns are those of proc(5); 0A is the listening state.
    List<String> addresses =
        Files.readAllLines(Path.of("/proc/net/tcp"))
            .stream()
            .map(line -> line.trim().split(" +"))
            .filter(socket -> socket[3].equals("0A") && open.contains("socket:[" + socket[9] + "]"))
            .map(socket -> socket[1])
            .toList();
    require(!addresses.isEmpty() && addresses.stream().allMatch(address -> address.startsWith("0100007F:")),
            "process " + pid + " listens on " + addresses);
  }

  private static void require(boolean condition, String complaint) {
    if (!condition) throw new IllegalStateException(complaint);
  }
}
