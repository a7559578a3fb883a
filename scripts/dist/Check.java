import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import tadpole.Op;
import tadpole.Ops;
import tadpole.Tadpole;
import tadpole.Tensor;

/** Runs a built-in op and a user's, and prints the error of each fault that the arguments name. */
public class Check {
  public static void main(String[] faults) {
    float[] ones = new float[256 * 256];
    Arrays.fill(ones, 1);
    Tensor square = Tensor.of(ones, 256, 256);
    if (Ops.matmul(square, square).getDouble(255, 255) != 256) throw new AssertionError("a wrong product");

    Tadpole.loadOps(Path.of("libops.so"));
    Tensor clipped = Op.find("clip").run(Tensor.of(new float[] {-5, 0.5f}, 2)).get(0);
    System.out.println(Arrays.toString(clipped.toFloatArray()));
    for (String fault : faults) {
      try {
        Op.find("faulty").run(List.of(Tensor.of(new float[1], 1)), Map.of("fault", fault));
      } catch (RuntimeException | OutOfMemoryError error) {
        System.out.println(error.getMessage());
      }
    }
  }
}
