package dev.ingot.runtime.gpu;

import dev.ingot.tensor.IngotException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jetbrains.annotations.ApiStatus;

/** A generation of GPUs for which a jar can hold machine code, as a cubin beside its PTX. */
@ApiStatus.Internal
public enum GpuArchitecture {
  SM_75(75),
  SM_80(80),
  SM_86(86),
  SM_89(89),
  SM_90(90);

  private final int capability;

  GpuArchitecture(int capability) {
    this.capability = capability;
  }

  /**
   * Reads a name such as {@code sm_86}.
   *
   * @throws IngotException if it is none of them
   */
  public static GpuArchitecture named(String name) {
    return Stream.of(values())
        .filter(each -> each.toString().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new IngotException(
                    "a GPU architecture is one of %s, but not %s"
                        .formatted(List.of(values()), name)));
  }

  /** Returns the newest of {@code candidates} whose code runs on a GPU of this capability. */
  public static Optional<GpuArchitecture> bestFor(int gpu, Stream<GpuArchitecture> candidates) {
    return candidates
        .filter(each -> each.capability / 10 == gpu / 10 && each.capability <= gpu)
        .max(Comparator.naturalOrder());
  }

  /** Returns the compute capability in tenths, which is 86 for 8.6. */
  public int capability() {
    return capability;
  }

  /** Returns the name of its cubin, given that of the PTX. */
  public String cubinBeside(String ptx) {
    return ptx.substring(0, ptx.lastIndexOf('.') + 1) + this + ".cubin";
  }

  @Override
  public String toString() {
    return "sm_" + capability;
  }
}
