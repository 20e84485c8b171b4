package dev.ingot.runtime.disk;

import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import java.util.HashMap;
import java.util.Map;

/**
 * Decides which weights stay in the host's memory: the smallest, as far as {@code max_in_cpu} goes,
 * since a transfer costs them the most.
 */
public final class Residency {
  private final Map<Long, Boolean> onDisk = new HashMap<>();
  private long allowance;

  public Residency(ParameterOffload settings) {
    allowance = settings.device() == OffloadDevice.NVME ? settings.maxInCpu() : Long.MAX_VALUE;
  }

  /**
   * Decides for the weights that are new to it. A decision stands.
   *
   * @param elements the size of each weight, by its position among the model's weights
   */
  public synchronized void decide(Map<Long, Long> elements) {
    elements.entrySet().stream()
        .filter(weight -> !onDisk.containsKey(weight.getKey()))
        .sorted(Map.Entry.<Long, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
        .forEachOrdered(
            weight -> {
              boolean stays = weight.getValue() <= allowance;
              allowance -= stays ? weight.getValue() : 0;
              onDisk.put(weight.getKey(), !stays);
            });
  }

  public synchronized boolean isOnDisk(long position) {
    return onDisk.getOrDefault(position, false);
  }
}
