import tadpole.*;

class Example {
  public static void main(String[] arguments) {
    try (Scope scope = Scope.open()) { // frees the tensors made inside it
      Tensor x = Tensor.of(new float[] {1, 2, 3, 3}, 4);
      Ops.TopK best = Ops.topK(x, 2);
      System.out.println(java.util.Arrays.toString(best.indices().toLongArray())); // [2, 3]
    }
  }
}
