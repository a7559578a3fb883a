import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import tadpole.Ops;
import tadpole.Scope;
import tadpole.Tadpole;
import tadpole.Tensor;

/**
 * Finds each query's k best inner products among the allowed items of an RDD. Of equal scores the lower id
 * wins, however the items are partitioned.
 *
 * @param queries the queries' vectors, one after another
 */
record FilteredSearch(float[] queries, int dimensions, int k) implements Serializable {
  /** An id must not be negative. */
  record Item(long id, float[] embedding, boolean allowed) implements Serializable {}

  record Hit(long id, float score) implements Serializable {}

  /** For each query, up to k hits, best first. */
  List<List<Hit>> run(JavaRDD<Item> items) {
    return items
        .mapPartitions(partition -> {
          // An executor runs several tasks at once, and each has spark.task.cpus cores.
          Tadpole.setThreadLimit(TaskContext.get().cpus());
          return List.of(search(partition)).iterator();
        })
        .fold(noHits(), this::merge);
  }

  List<List<Hit>> search(Iterator<Item> partition) {
    List<Item> items = new ArrayList<>();
    partition.forEachRemaining(items::add);
    if (items.isEmpty()) return noHits();
    items.sort(Comparator.comparingLong(Item::id)); // Tadpole gives a tie to the lower index

    float[] embeddings = new float[Math.multiplyExact(items.size(), dimensions)];
    long[] ids = new long[items.size()];
    BitSet allowed = new BitSet();
    for (int row = 0; row < items.size(); ++row) {
      System.arraycopy(items.get(row).embedding(), 0, embeddings, row * dimensions, dimensions);
      ids[row] = items.get(row).id();
      allowed.set(row, items.get(row).allowed());
    }
    try (Scope scope = Scope.open()) {
      Ops.Nearest best = Ops.nearest(Tensor.of(queries, queryCount(), dimensions),
                                     Tensor.of(embeddings, items.size(), dimensions), k,
                                     new Ops.NearestOptions().mask(allowed).ids(Tensor.of(ids)));
      float[] scores = best.scores().toFloatArray();
      long[] found = best.indices().toLongArray();
      List<List<Hit>> hits = noHits();
      for (int i = 0; i < found.length; ++i) {
        // With fewer than k items allowed, a query's ids end in -1.
        if (found[i] >= 0) hits.get(i / k).add(new Hit(found[i], scores[i]));
      }
      return hits;
    }
  }

  /** Spark merges in any order, so the result must not depend on which side a hit came from. */
  private List<List<Hit>> merge(List<List<Hit>> left, List<List<Hit>> right) {
    List<List<Hit>> merged = noHits();
    for (int query = 0; query < queryCount(); ++query) {
      List<Hit> hits = Stream.concat(left.get(query).stream(), right.get(query).stream())
                           .sorted(Comparator.comparingLong(Hit::id))
                           .toList();
      float[] scores = new float[hits.size()];
      for (int i = 0; i < scores.length; ++i) scores[i] = hits.get(i).score();
      try (Scope scope = Scope.open()) {
        Ops.TopK best = Ops.topK(Tensor.of(scores, scores.length), Math.min(k, scores.length));
        for (long index : best.indices().toLongArray()) merged.get(query).add(hits.get((int) index));
      }
    }
    return merged;
  }

  private int queryCount() {
    return queries.length / dimensions;
  }

  private List<List<Hit>> noHits() {
    return IntStream.range(0, queryCount()).<List<Hit>>mapToObj(query -> new ArrayList<>()).toList();
  }
}
