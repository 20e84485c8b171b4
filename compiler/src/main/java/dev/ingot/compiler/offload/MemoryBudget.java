package dev.ingot.compiler.offload;

import com.google.gson.JsonObject;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The memory that a process with one stream of a model may take, from which the settings for
 * offload follow. Three eighths of it go to parameters and their buffers. The rest is left to the
 * JVM, which may have compiled the model, and to the values of a call.
 */
public record MemoryBudget(long bytes) {
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,18}(?:\\.\\d{1,9})?) ?(?:([kmgt])i?)?b?");
  private static final String UNITS = "kmgt";

  /** Below this, the buffers alone would exceed their share, as each takes a page or two. */
  private static final long LEAST_BYTES = 128 << 10;

  /** One is in use, two are being read, and one evens out steps that differ in length. */
  private static final int BUFFERS = 4;

  /** Packing a weight takes the room of two more: one plain, and one packed. */
  private static final int PACKING_BUFFERS = 2;

  /** Larger buffers are not read any faster. */
  private static final long MAX_BUFFER_BYTES = 64 << 20;

  /**
   * Winograd's form of a 3 × 3 or 5 × 5 kernel has up to 6 × 6 points, and keeps the plain one too.
   */
  private static final int WINOGRAD_GROWTH = 5;

  /** Refuses a budget that no settings can keep. */
  public MemoryBudget {
    if (bytes < LEAST_BYTES) {
      throw new IngotException(
          "a memory budget is at least 128k, but this one is %d bytes; give a unit, as in 512m"
              .formatted(bytes));
    }
  }

  /** Reads a size such as {@code 512m} or {@code 1.5GB}. The units are powers of 1024. */
  public static Optional<MemoryBudget> parse(String text) {
    Matcher parts = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      return Optional.empty();
    }
    int power = parts.group(2) == null ? 0 : UNITS.indexOf(parts.group(2)) + 1;
    BigDecimal bytes =
        new BigDecimal(parts.group(1)).multiply(BigDecimal.valueOf(1L << (10 * power)));
    return Optional.of(new MemoryBudget(bytes.min(BigDecimal.valueOf(Long.MAX_VALUE)).longValue()));
  }

  /**
   * Works out the settings for the parameters of {@code graph}.
   *
   * @param given settings whose folder and pinning are kept
   */
  public ParameterOffload settings(Graph graph, ParameterOffload given) {
    if (given.device() == OffloadDevice.CPU) {
      throw new IngotException(
          "a memory budget puts parameters on disk, but offload_param has the device cpu");
    }
    long share = bytes / 8 * 3;
    long bufferBytes = Math.min(bytes / 32, MAX_BUFFER_BYTES);
    long room = share - (BUFFERS + PACKING_BUFFERS) * bufferBytes;
    List<TensorType> smallestFirst =
        graph.allNodes().stream()
            .filter(node -> node.definition() instanceof Definition.Parameter)
            .map(Node::type)
            .sorted(Comparator.comparingLong(type -> type.elementCount().value()))
            .toList();
    long resident = 0;
    for (TensorType type : smallestFirst) {
      room -= packedBytes(type);
      if (room < 0) {
        break;
      }
      resident += type.elementCount().value();
    }
    return ParameterOffload.toDisk(given.nvmePath().orElseGet(MemoryBudget::folderOnDisk))
        .withBufferCount(BUFFERS)
        .withBufferSize(bufferBytes / Float.BYTES)
        .withMaxInCpu(resident)
        .withPinMemory(given.pinMemory());
  }

  /** Prints {@code settings} as one line, which {@link OffloadFile} reads. */
  public static String json(ParameterOffload settings) {
    JsonObject keys = new JsonObject();
    keys.addProperty("device", settings.device().toString());
    settings
        .nvmePath()
        .ifPresent(path -> keys.addProperty("nvme_path", path.toAbsolutePath().toString()));
    keys.addProperty("buffer_count", settings.bufferCount());
    keys.addProperty("buffer_size", settings.bufferSize());
    keys.addProperty("max_in_cpu", settings.maxInCpu());
    keys.addProperty("pin_memory", settings.pinMemory());
    JsonObject file = new JsonObject();
    file.add("offload_param", keys);
    return file.toString();
  }

  /** Estimates from above. A packed 8-bit weight may take as many bytes as a float. */
  private static long packedBytes(TensorType type) {
    long plain = type.elementCount().value() * Math.max(Float.BYTES, type.element().bytes());
    boolean window =
        type.rank() == 4
            && type.size(2).equals(type.size(3))
            && (type.size(2).is(3) || type.size(2).is(5));
    return window ? WINOGRAD_GROWTH * plain : plain;
  }

  /** Many systems keep {@code /tmp} in memory, and {@code /var/tmp} on a disk. */
  private static Path folderOnDisk() {
    Path usual = Path.of(System.getProperty("java.io.tmpdir"));
    Path lasting = Path.of("/var/tmp");
    try {
      boolean inMemory = Files.getFileStore(usual).type().equals("tmpfs");
      return inMemory && Files.isWritable(lasting) ? lasting : usual;
    } catch (IOException unknown) {
      return usual;
    }
  }
}
