package dev.ingot.compiler.onnx.proto;

import java.util.List;
import java.util.Optional;

/**
 * What a graph declares about an input or an output.
 *
 * @param isTensor false for a sequence, a map, an optional or a sparse tensor
 * @param dataType the code of a {@link DataType}, or 0 if none is stated
 * @param shape empty if not even the rank is stated
 */
public record ValueInfoProto(
    String name, boolean isTensor, long dataType, Optional<List<Dimension>> shape) {
  /** A number, or else -1 and a name, which may be empty. */
  public record Dimension(long value, String name) {}
}
