package dev.ingot.ir.graph;

import java.util.Optional;

/**
 * Where and when a node runs.
 *
 * @param device the device that the node is given, if any
 * @param once whether it runs at load, in the {@code init} block, instead of in every call
 */
public record Site(Optional<Device> device, boolean once) {
  /** On the host, in every call. */
  public static final Site DEFAULT = new Site(Optional.empty(), false);

  public Device deviceOrHost() {
    return device.orElseGet(Device.Host::new);
  }
}
