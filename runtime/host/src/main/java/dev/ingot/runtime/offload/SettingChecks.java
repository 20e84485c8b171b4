package dev.ingot.runtime.offload;

import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.Optional;

/** The checks that both kinds of settings make. Messages use the keys of the JSON file. */
final class SettingChecks {
  private SettingChecks() {}

  static void requireFolder(OffloadDevice device, Optional<Path> nvmePath) {
    if (device == OffloadDevice.NVME && nvmePath.isEmpty()) {
      throw new IngotException("the device nvme needs an nvme_path, a folder for scratch files");
    }
  }

  /** Checks a number that may be zero only while nothing is offloaded. */
  static void requirePositive(String key, long value, OffloadDevice device) {
    requireAtLeast(key, value, device == OffloadDevice.NONE ? 0 : 1);
  }

  static void requireAtLeast(String key, long value, long least) {
    if (value < least) {
      throw new IngotException("%s must be at least %d, but is %d".formatted(key, least, value));
    }
  }
}
