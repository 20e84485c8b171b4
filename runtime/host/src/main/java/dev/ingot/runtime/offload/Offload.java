package dev.ingot.runtime.offload;

/**
 * What is kept away from the device that computes: the two objects of an offload file.
 *
 * <pre>{@code
 * Offload offload = Offload.of(ParameterOffload.toDisk(Path.of("/nvme")).withMaxInCpu(0));
 * Block.load(LoadOptions.defaults().withOffload(offload));
 * }</pre>
 */
public record Offload(ParameterOffload parameters, OptimizerOffload optimizer) {
  /** Keeps everything in memory, even for a model that was compiled with offload. */
  public static final Offload NONE = of(ParameterOffload.NONE);

  /** Offloads only the parameters. */
  public static Offload of(ParameterOffload parameters) {
    return new Offload(parameters, OptimizerOffload.NONE);
  }
}
