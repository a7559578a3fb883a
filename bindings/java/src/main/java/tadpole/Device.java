package tadpole;

import java.util.Arrays;
import java.util.List;

/** Where a tensor's memory is. Work for a GPU is queued on its default stream. */
public final class Device {
  // DLPack's device types.
  private static final long CPU_TYPE = 1, CUDA_TYPE = 2;

  /** The host. */
  public static final Device CPU = new Device(CPU_TYPE << 32);

  private final long word;

  private Device(long word) {
    this.word = word;
  }

  /** A GPU, by CUDA's number. Using one that is not there is an error that says why. */
  public static Device cuda(int id) {
    if (id < 0) throw TadpoleException.invalid("the GPU's number is " + id + "; expected 0 or more");
    return new Device(CUDA_TYPE << 32 | id);
  }

  /** The devices that ops can run on; the CPU is the first. */
  public static List<Device> all() {
    return Arrays.stream(Native.devices()).mapToObj(Device::ofWord).toList();
  }

  /** Waits for the queued work. Copies to the CPU wait by themselves. */
  public void synchronize() {
    Native.synchronize(word);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Device device && device.word == word;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(word);
  }

  /** {@code cpu}, or such as {@code cuda:0}. */
  @Override
  public String toString() {
    return isCpu() ? "cpu" : "cuda:" + (int) word;
  }

  boolean isCpu() {
    return word == CPU.word;
  }

  long word() {
    return word;
  }

  static Device ofWord(long word) {
    return word == CPU.word ? CPU : new Device(word);
  }
}
