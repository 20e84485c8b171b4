package dev.ingot.runtime.program;

import java.util.List;
import java.util.stream.IntStream;
import org.jetbrains.annotations.ApiStatus;

/**
 * The options of a resize, with the meaning that ONNX gives them in opset 19.
 *
 * <pre>{@code
 * Resampling.of(NEAREST, ASYMMETRIC).rounding(FLOOR).scales(1, 1, 2, 2)
 * }</pre>
 *
 * @param scales one for each axis, or none to divide the result's size by the source's
 */
@UsedByGeneratedCode
public record Resampling(
    Interpolation interpolation,
    Coordinates coordinates,
    Rounding rounding,
    List<Float> scales,
    Filter filter,
    Crop crop) {

  /** How an interpolation weighs the neighbours of a position. */
  @ApiStatus.Internal
  public record Filter(float cubicCoefficient, boolean excludesOutside, boolean antialiases) {}

  /**
   * The part of the source that is resized.
   *
   * @param region its starts and then its ends, or none for the whole source
   * @param extrapolation the value of a position that it puts outside the source
   */
  @ApiStatus.Internal
  public record Crop(List<Float> region, float extrapolation) {}

  public static Resampling of(Interpolation interpolation, Coordinates coordinates) {
    return new Resampling(
        interpolation,
        coordinates,
        Rounding.ROUND_PREFER_FLOOR,
        List.of(),
        new Filter(-0.75f, false, false),
        new Crop(List.of(), 0));
  }

  public Resampling rounding(Rounding mode) {
    return new Resampling(interpolation, coordinates, mode, scales, filter, crop);
  }

  public Resampling scales(float... factors) {
    return new Resampling(interpolation, coordinates, rounding, boxed(factors), filter, crop);
  }

  public Resampling cubicCoefficient(float a) {
    return with(new Filter(a, filter.excludesOutside, filter.antialiases), crop);
  }

  /** Gives no weight to neighbours outside the source, which otherwise repeat its edge. */
  public Resampling excludeOutside() {
    return with(new Filter(filter.cubicCoefficient, true, filter.antialiases), crop);
  }

  /** Widens the filter along the axes that shrink. */
  public Resampling antialias() {
    return with(new Filter(filter.cubicCoefficient, filter.excludesOutside, true), crop);
  }

  public Resampling region(float... bounds) {
    return with(filter, new Crop(boxed(bounds), crop.extrapolation));
  }

  public Resampling extrapolation(float value) {
    return with(filter, new Crop(crop.region, value));
  }

  private Resampling with(Filter newFilter, Crop newCrop) {
    return new Resampling(interpolation, coordinates, rounding, scales, newFilter, newCrop);
  }

  private static List<Float> boxed(float[] values) {
    return IntStream.range(0, values.length).mapToObj(i -> values[i]).toList();
  }
}
