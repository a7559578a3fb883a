package tadpole;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** How much more Linux would give this process, less a reserve without which the JVM itself would die. */
final class SystemRoom {
  /** Stands for a figure that the system does not state. Sums of a few do not overflow. */
  static final long UNLIMITED = 1L << 50;

  static final long RESERVED_MAPPINGS = 2048;
  private static final long RESERVED_BYTES = 64 << 20;

  private SystemRoom() {}

  static long mappings() {
    try (Stream<String> lines = lines("/proc/self/maps")) {
      return number("/proc/sys/vm/max_map_count", "") - lines.count() - RESERVED_MAPPINGS;
    } catch (IOException | UncheckedIOException unstated) {
      return UNLIMITED;
    }
  }

  /** Linux grants memory that it does not have, and kills the process later, so no failure would tell. */
  static long bytes() {
    long machine = 1024 * (number("/proc/meminfo", "MemAvailable:") + number("/proc/meminfo", "SwapFree:"));
    long container = Math.min(number("/sys/fs/cgroup/memory.max", ""),
                              number("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""));
    long resident = number("/proc/self/status", "RssAnon:");
    return Math.min(machine, container - (resident == UNLIMITED ? 0 : 1024 * resident)) - RESERVED_BYTES;
  }

  /** The number after the label that starts one of the file's lines. */
  private static long number(String file, String label) {
    try (Stream<String> lines = lines(file)) {
      return lines.filter(line -> line.startsWith(label))
          .findFirst()
          .map(line -> Math.min(UNLIMITED, Long.parseLong(line.replaceAll("\\D", ""))))
          .orElse(UNLIMITED);
    } catch (IOException | UncheckedIOException | NumberFormatException unstated) {
      return UNLIMITED;
    }
  }

  private static Stream<String> lines(String file) throws IOException {
    return Files.lines(Path.of(file), StandardCharsets.ISO_8859_1);
  }
}
