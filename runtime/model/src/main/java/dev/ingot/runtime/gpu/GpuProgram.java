package dev.ingot.runtime.gpu;

import dev.ingot.runtime.program.ValueType;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The commands of a GPU model, in order.
 *
 * @param types the type of each value on the host and of each buffer, by name
 * @param inputs the names of the model's inputs
 * @param blanks values without elements, which only carry a size to a program on the host
 * @param caches by the names of the values and buffers that they stand for, which are never copied
 * @param refusals the message of each {@code assert}, by its node
 */
public record GpuProgram(
    List<Command> commands,
    Map<String, ValueType> types,
    List<String> inputs,
    List<String> blanks,
    List<String> outputs,
    List<Explanation> explanations,
    Map<String, InPlaceCache> caches,
    Map<String, String> refusals) {

  public ValueType type(String name) {
    return Objects.requireNonNull(types.get(name), name);
  }

  public long bytes(String name) {
    return type(name).shape().product() * type(name).element().bytes();
  }
}
