package dev.ingot.runtime.gpu;

import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The types of a call's inputs and outputs, as the recording for the CPU has checked them.
 *
 * @param names those of the inputs
 */
public record CallTypes(List<String> names, List<ValueType> inputs, List<ValueType> outputs) {
  public static CallTypes of(Program program) {
    return new CallTypes(
        program.inputs().stream().map(Value::name).toList(),
        program.inputs().stream().map(Value::type).toList(),
        program.outputs().stream().map(Value::type).toList());
  }

  /** Puts one call's sizes in the place of symbolic ones. */
  public CallTypes resolved(SizeValues sizes) {
    return new CallTypes(names, resolved(inputs, sizes), resolved(outputs, sizes));
  }

  private static List<ValueType> resolved(List<ValueType> types, SizeValues sizes) {
    return types.stream()
        .map(type -> new ValueType(type.element(), sizes.of(type.shape())))
        .toList();
  }

  /** Tells whether {@code tensors} have the shapes of the inputs. */
  public boolean fit(Tensor[] tensors) {
    return IntStream.range(0, tensors.length)
        .allMatch(i -> Arrays.equals(inputs.get(i).shape().toArray(), tensors[i].shape()));
  }
}
