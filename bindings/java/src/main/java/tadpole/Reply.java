package tadpole;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Reads the words that jni/reply.cpp wrote. */
final class Reply {
  private final long[] words;
  private int next;

  Reply(long[] words) {
    this.words = words;
  }

  /** The tensors of a {@code tp_result}, which is freed with the last of them. They join the open scope. */
  static Tensor[] tensors(long[] words) {
    Reply reply = new Reply(words);
    long result = reply.word();
    Resource memory = Resource.freedBy(() -> Native.freeResult(result));
    try {
      Tensor[] tensors = new Tensor[reply.count()];
      for (int index = 0; index < tensors.length; index++) {
        long address = reply.word();
        DType dtype = reply.type();
        Device device = Device.ofWord(reply.word());
        if (!device.isCpu()) SafetyNet.noteGpuUse();
        Layout layout = new Layout(address, dtype, reply.list(), reply.list());
        memory.retain();
        tensors[index] = Tensor.over(memory, layout, device, false);
      }
      return tensors;
    } finally {
      memory.release();
    }
  }

  long word() {
    return words[next++];
  }

  int count() {
    return Math.toIntExact(word());
  }

  DType type() {
    return DType.ofWord(word());
  }

  long[] list() {
    int count = count();
    next += count;
    return Arrays.copyOfRange(words, next - count, next);
  }

  /** May be null. */
  String text() {
    int length = count();
    if (length < 0) return null;
    byte[] bytes = new byte[length];
    for (int index = 0; index < length; index++)
      bytes[index] = (byte) (words[next + index / 8] >> 8 * (index % 8));
    next += length / 8 + 1;
    return new String(bytes, StandardCharsets.UTF_8);
  }
}
