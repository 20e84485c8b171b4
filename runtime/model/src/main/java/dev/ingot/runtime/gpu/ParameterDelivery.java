package dev.ingot.runtime.gpu;

import dev.ingot.runtime.layout.Transfers;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The offloaded parameters that one buffer on the GPU holds for some neighbouring commands. */
public final class ParameterDelivery {
  /** That of the driver's own allocations. */
  private static final long ALIGNMENT = 256;

  private final int firstReader;
  private final Map<String, Long> offsets = new LinkedHashMap<>();
  private long bytes;

  private ParameterDelivery(int firstReader) {
    this.firstReader = firstReader;
  }

  /**
   * Schedules the transfers of a call. A kernel reads its parameters whole, so a delivery exceeds
   * {@code bufferBytes} where one kernel's do.
   *
   * @param init has made the parameters
   */
  public static List<ParameterDelivery> schedule(
      GpuProgram init, GpuProgram call, long bufferBytes) {
    List<ParameterDelivery> deliveries = new ArrayList<>();
    ParameterDelivery last = null;
    for (int i = 0; i < call.commands().size(); i++) {
      List<String> read =
          call.commands().get(i).reads().stream()
              .filter(init.types()::containsKey)
              .distinct()
              .toList();
      List<String> missing = new ArrayList<>(read);
      missing.removeAll(last == null ? List.of() : last.offsets.keySet());
      if (missing.isEmpty()) {
        continue;
      }
      long added = missing.stream().mapToLong(name -> aligned(init.bytes(name))).sum();
      if (last == null || !Transfers.joins(last.bytes, added, bufferBytes)) {
        last = new ParameterDelivery(i);
        deliveries.add(last);
        missing = read;
      }
      for (String name : missing) {
        last.offsets.put(name, last.bytes);
        last.bytes += aligned(init.bytes(name));
      }
    }
    return deliveries;
  }

  /** Returns the position of the first command that reads from it. */
  public int firstReader() {
    return firstReader;
  }

  /** Returns where each parameter lies in the buffer, in bytes. */
  public Map<String, Long> offsets() {
    return Collections.unmodifiableMap(offsets);
  }

  public long bytes() {
    return bytes;
  }

  private static long aligned(long size) {
    return (size + ALIGNMENT - 1) & -ALIGNMENT;
  }
}
