package dev.ingot.runtime.gpu;

import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jetbrains.annotations.ApiStatus;

/**
 * A version of CUDA: that of the toolkit that compiled some kernels, or the last that a driver
 * runs.
 */
@ApiStatus.Internal
public record CudaRelease(int major, int minor) {
  /** JCuda calls functions that came with this release, and a missing one would end the process. */
  public static final CudaRelease OLDEST_DRIVER = new CudaRelease(12, 0);

  private static final Pattern STATED = Pattern.compile("release (\\d{1,4})\\.(\\d{1,4})");

  /** The first driver of each major release, which runs the machine code of all its minor ones. */
  private static final Map<Integer, Integer> FIRST_DRIVERS = Map.of(12, 525, 13, 580);

  /** Finds the release that PTX states, as does each of Ingot's cubins. */
  public static Optional<CudaRelease> statedIn(byte[] code) {
    Matcher stated = STATED.matcher(new String(code, StandardCharsets.ISO_8859_1));
    return stated.find()
        ? Optional.of(
            new CudaRelease(Integer.parseInt(stated.group(1)), Integer.parseInt(stated.group(2))))
        : Optional.empty();
  }

  /** Names the oldest driver that runs machine code of this release. */
  public String oldestDriver() {
    int needed = Math.max(major, OLDEST_DRIVER.major);
    return FIRST_DRIVERS.containsKey(needed)
        ? "driver %d (CUDA %d.0)".formatted(FIRST_DRIVERS.get(needed), needed)
        : "a driver for CUDA " + needed + ".0";
  }

  @Override
  public String toString() {
    return major + "." + minor;
  }
}
