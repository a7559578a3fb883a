package tadpole;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileTest extends Scoped {
  @TempDir Path directory;

  /** The shorts 1 to 6, in Fortran order. */
  private static byte[] npy() {
    String header = "%-117s\n".formatted("{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3), }");
    ByteBuffer file = ByteBuffer.allocate(128 + 12).order(ByteOrder.LITTLE_ENDIAN);
    file.put((byte) 0x93)
        .put("NUMPY\1\0".getBytes(UTF_8))
        .putShort((short) header.length())
        .put(header.getBytes(UTF_8));
    for (short value = 1; value <= 6; value++) file.putShort(value);
    return file.array();
  }

  @Test
  void aMappedNpyFileOutlivesItsNameAndIsNeverWritten() throws IOException {
    Path file = Files.write(directory.resolve("a.npy"), npy());
    Tensor tensor = Tensor.loadNpy(file);
    assertTensor(Tensor.of(new short[] {1, 3, 5, 2, 4, 6}, 2, 3), tensor);
    Ops.addInto(tensor, tensor, 1);
    assertArrayEquals(npy(), Files.readAllBytes(file));
    Tensor row = tensor.at(0, 1);
    tensor.close();
    Files.delete(file);
    assertArrayEquals(new short[] {3, 5, 7}, row.toShortArray());
  }

  @Test
  void readsAnArchive() throws IOException {
    Path file = directory.resolve("a.npz");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
      zip.putNextEntry(new ZipEntry("weights.npy"));
      zip.write(npy());
    }
    for (String name : List.of("weights", "weights.npy", ""))
      assertTensor(Tensor.of(new short[] {1, 3, 5, 2, 4, 6}, 2, 3), Tensor.loadNpz(file, name));
    assertTrue(assertThrows(TadpoleException.class, () -> Tensor.loadNpz(file, "bias"))
                   .getMessage()
                   .contains("weights"));
  }

  @Test
  void readsAShardedModel() throws IOException {
    byte[] header =
        "{'w':{'dtype':'I8','shape':[2],'data_offsets':[0,2]}}".replace('\'', '"').getBytes(UTF_8);
    ByteBuffer shard = ByteBuffer.allocate(8 + header.length + 2).order(ByteOrder.LITTLE_ENDIAN);
    Files.write(directory.resolve("1.safetensors"),
                shard.putLong(header.length).put(header).put(new byte[] {4, 5}).array());
    Path index = Files.writeString(directory.resolve("model.safetensors.index.json"),
                                   "{'weight_map':{'w':'1.safetensors'}}".replace('\'', '"'));
    assertArrayEquals(new byte[] {4, 5}, Tensor.loadSafetensors(index, "w").toByteArray());
  }

  @Test
  void aViewCanBeSavedOverItsOwnFile() {
    Path file = directory.resolve("a.npy");
    counting(2, 3).saveNpy(file);
    Tensor first = Tensor.loadNpy(file);
    first.permute().saveNpy(file);
    assertTensor(counting(2, 3).permute(), Tensor.loadNpy(file));
    assertTensor(counting(2, 3), first);
  }

  @Test
  void loadsSafetensorsByAnyName() throws IOException {
    String name = "gewicht.\u00e4\ud83d\udc38";
    byte[] header =
        ("{\"" + name + "\":{\"dtype\":\"BF16\",\"shape\":[2],\"data_offsets\":[0,4]}}").getBytes(UTF_8);
    ByteBuffer bytes = ByteBuffer.allocate(8 + header.length + 4).order(ByteOrder.LITTLE_ENDIAN);
    bytes.putLong(header.length).put(header).putShort((short) 0x3F80).putShort((short) 0xC000);
    Path file = Files.write(directory.resolve("a.safetensors"), bytes.array());
    assertTensor(Ops.cast(floats(1, -2), DType.BFLOAT16), Tensor.loadSafetensors(file, name));
    assertFails(TadpoleException.Code.FILE, "no tensor is named 'bias'",
                () -> Tensor.loadSafetensors(file, "bias"));
    assertInvalid("name holds a null character", () -> Tensor.loadSafetensors(file, name + "\0"));
  }

  /** As a directory listing gives them: they need not be text in the locale's encoding. */
  @Test
  void aPathMayHoldAnyBytes() throws IOException {
    for (String name : List.of("%C3%A4%F0%9F%90%B8.npy", "%FF%20%2541+%3F%23.npy")) {
      Path file = Path.of(URI.create(directory.toUri() + name));
      Files.write(file, npy());
      assertEquals(6, Tensor.loadNpy(file).size());
      floats(1).saveNpy(file);
      try (Stream<Path> files = Files.list(directory)) {
        assertEquals(List.of(file), files.toList());
      }
      assertTensor(floats(1), Tensor.loadNpy(file));
      Files.delete(file);
    }
  }

  @Test
  void errorsNameTheFile() throws IOException {
    Path missing = directory.resolve("no/a.npy");
    assertFails(TadpoleException.Code.FILE, missing.toString(), () -> Tensor.loadNpy(missing));
    assertFails(TadpoleException.Code.FILE, missing.toString(), () -> floats(1).saveNpy(missing));
    assertFails(TadpoleException.Code.FILE, directory.toString(), () -> floats(1).saveNpy(directory));
    assertFails(TadpoleException.Code.FILE, "not in the default file system",
                () -> Tensor.loadNpy(Path.of(URI.create("jrt:/java.base"))));
    for (int length : new int[] {0, 9, 60, 139}) {
      Path cut = Files.write(directory.resolve("cut.npy"), Arrays.copyOf(npy(), length));
      assertFails(TadpoleException.Code.FILE, cut.toString(), () -> Tensor.loadNpy(cut));
    }
  }
}
