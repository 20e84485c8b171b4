package dev.ingot.runtime.offload;

import java.util.Locale;

/** Where offloaded values live between their uses. The names are DeepSpeed's. */
public enum OffloadDevice {
  /** They stay on the device that uses them. */
  NONE,
  /** They stay in the host's memory. For a model that runs on the host, that is where they are. */
  CPU,
  /** They live in a scratch file. */
  NVME;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
