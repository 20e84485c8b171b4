package dev.ingot.ir.graph;

import java.util.Optional;

/** Where a value lives. It prints as the text IR has it after {@code @}. */
public sealed interface Device {
  /** Finds the device that prints as {@code name}. Plain {@code cuda} is the first GPU. */
  static Optional<Device> named(String name) {
    if (name.matches("cuda:\\d{1,4}")) {
      return Optional.of(new Cuda(Integer.parseInt(name.substring("cuda:".length()))));
    }
    return switch (name) {
      case "host" -> Optional.of(new Host());
      case "cuda" -> Optional.of(new Cuda(0));
      case "disk" -> Optional.of(new Disk());
      default -> Optional.empty();
    };
  }

  /** Main memory and the CPU. */
  record Host() implements Device {
    @Override
    public String toString() {
      return "host";
    }
  }

  /** One GPU. */
  record Cuda(int ordinal) implements Device {
    @Override
    public String toString() {
      return "cuda:" + ordinal;
    }
  }

  /** A file that parameters stream from. */
  record Disk() implements Device {
    @Override
    public String toString() {
      return "disk";
    }
  }
}
