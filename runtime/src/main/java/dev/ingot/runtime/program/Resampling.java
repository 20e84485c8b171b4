package dev.ingot.runtime.program;

import java.util.List;
import java.util.stream.IntStream;

/**
 * The options of a resize, with the meaning that ONNX gives them in opset 19.
 *
 * <pre>{@code
 * Resampling.of(NEAREST, ASYMMETRIC).rounding(FLOOR).scales(1, 1, 2, 2)
 * }</pre>
 *
 * @param scales one for each axis, or none to divide the result's size by the source's
 * @param region the starts and then the ends of the crop, or none for the whole source
 * @param extrapolation the value of a position that the crop puts outside the source
 */
@UsedByGeneratedCode
public record Resampling(
    Interpolation interpolation,
    Coordinates coordinates,
    Rounding rounding,
    List<Float> scales,
    float cubicCoefficient,
    boolean excludesOutside,
    boolean antialiases,
    List<Float> region,
    float extrapolation) {

  public static Resampling of(Interpolation interpolation, Coordinates coordinates) {
    return new Resampling(
        interpolation,
        coordinates,
        Rounding.ROUND_PREFER_FLOOR,
        List.of(),
        -0.75f,
        false,
        false,
        List.of(),
        0);
  }

  public Resampling rounding(Rounding mode) {
    return new Resampling(
        interpolation,
        coordinates,
        mode,
        scales,
        cubicCoefficient,
        excludesOutside,
        antialiases,
        region,
        extrapolation);
  }

  public Resampling scales(float... factors) {
    return new Resampling(
        interpolation,
        coordinates,
        rounding,
        boxed(factors),
        cubicCoefficient,
        excludesOutside,
        antialiases,
        region,
        extrapolation);
  }

  public Resampling cubicCoefficient(float a) {
    return new Resampling(
        interpolation,
        coordinates,
        rounding,
        scales,
        a,
        excludesOutside,
        antialiases,
        region,
        extrapolation);
  }

  /** Gives no weight to neighbours outside the source, which otherwise repeat its edge. */
  public Resampling excludeOutside() {
    return new Resampling(
        interpolation,
        coordinates,
        rounding,
        scales,
        cubicCoefficient,
        true,
        antialiases,
        region,
        extrapolation);
  }

  /** Widens the filter along the axes that shrink. */
  public Resampling antialias() {
    return new Resampling(
        interpolation,
        coordinates,
        rounding,
        scales,
        cubicCoefficient,
        excludesOutside,
        true,
        region,
        extrapolation);
  }

  public Resampling region(float... bounds) {
    return new Resampling(
        interpolation,
        coordinates,
        rounding,
        scales,
        cubicCoefficient,
        excludesOutside,
        antialiases,
        boxed(bounds),
        extrapolation);
  }

  public Resampling extrapolation(float value) {
    return new Resampling(
        interpolation,
        coordinates,
        rounding,
        scales,
        cubicCoefficient,
        excludesOutside,
        antialiases,
        region,
        value);
  }

  private static List<Float> boxed(float[] values) {
    return IntStream.range(0, values.length).mapToObj(i -> values[i]).toList();
  }
}
