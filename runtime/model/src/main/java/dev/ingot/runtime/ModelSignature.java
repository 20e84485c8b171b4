package dev.ingot.runtime;

import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeTrace;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A model's inputs and outputs, and the checks that keep wrong tensors from native code. A check
 * that passes allocates nothing, so loops count instead of iterating.
 */
final class ModelSignature {
  private final List<TensorSpec> inputs;
  private final List<TensorSpec> outputs;
  private final List<RepeatedAxis> repeats = new ArrayList<>();

  /** The model's own strings, if an input or an output has strings. */
  private final StringPlans.@Nullable Dictionary dictionary;

  ModelSignature(
      List<TensorSpec> inputs, List<TensorSpec> outputs, Supplier<List<String>> strings) {
    boolean hasStrings = false;
    for (List<TensorSpec> specs : List.of(inputs, outputs)) {
      for (TensorSpec spec : specs) {
        hasStrings |= spec.elementType() == ElementType.STRING;
      }
    }
    this.dictionary = hasStrings ? StringPlans.Dictionary.of(strings.get()) : null;
    this.inputs = List.copyOf(inputs);
    this.outputs = List.copyOf(outputs);
    Map<String, InputAxis> firsts = new HashMap<>();
    for (int input = 0; input < inputs.size(); input++) {
      List<Axis> axes = inputs.get(input).axes();
      for (int axis = 0; axis < axes.size(); axis++) {
        if (axes.get(axis) instanceof Axis.Named named) {
          InputAxis place = new InputAxis(input, axis);
          InputAxis first = firsts.putIfAbsent(named.name(), place);
          if (first != null) {
            repeats.add(new RepeatedAxis(named, first, place));
          }
        }
      }
    }
  }

  /**
   * Returns the types to record a plan for. Each size is a symbol, unless the model fixes it for an
   * input of that name. Axes of one name share a symbol.
   */
  Map<String, ValueType> symbolicTypes(Map<String, Tensor> operands) {
    Map<String, List<Axis>> declared = new HashMap<>();
    for (TensorSpec input : inputs) {
      declared.put(input.name(), input.axes());
    }
    SizeTrace trace = new SizeTrace();
    Map<String, SymInt> named = new HashMap<>();
    Map<String, ValueType> types = new LinkedHashMap<>();
    for (Map.Entry<String, Tensor> operand : operands.entrySet()) {
      Tensor tensor = operand.getValue();
      List<Axis> axes = declared.getOrDefault(operand.getKey(), List.of());
      SymInt[] sizes = new SymInt[tensor.rank()];
      for (int i = 0; i < sizes.length; i++) {
        Axis axis = i < axes.size() ? axes.get(i) : null;
        SymInt known =
            axis instanceof Axis.Fixed fixed
                ? SymInt.of(fixed.size())
                : axis instanceof Axis.Named name ? named.get(name.name()) : null;
        sizes[i] =
            known != null && known.recorded() == tensor.size(i)
                ? known
                : trace.symbol(types.size(), i, tensor.size(i));
        if (axis instanceof Axis.Named name) {
          named.putIfAbsent(name.name(), sizes[i]);
        }
      }
      types.put(operand.getKey(), new ValueType(tensor.elementType(), Dims.symbolic(sizes)));
    }
    return types;
  }

  /** Returns {@code plans} as they take and give the caller's tensors, strings included. */
  Plans adapt(Plans plans) {
    return dictionary == null ? plans : new StringPlans(plans, this, dictionary);
  }

  List<TensorSpec> inputs() {
    return inputs;
  }

  /** Returns the inputs' types, given the shape of each in their order. */
  Map<String, ValueType> inputTypes(List<long[]> shapes) {
    Map<String, ValueType> types = new LinkedHashMap<>();
    for (TensorSpec input : inputs()) {
      types.put(
          input.name(), new ValueType(input.elementType(), Dims.of(shapes.get(types.size()))));
    }
    return types;
  }

  List<TensorSpec> outputs() {
    return outputs;
  }

  /** Puts tensors that are given by name into the order of the inputs. */
  void orderInputs(Map<String, Tensor> named, Tensor[] ordered) {
    order("input", inputs, named, ordered);
  }

  void orderOutputs(Map<String, Tensor> named, Tensor[] ordered) {
    order("output", outputs, named, ordered);
  }

  int inputIndex(String name) {
    return indexOf("input", inputs, name);
  }

  int outputIndex(String name) {
    return indexOf("output", outputs, name);
  }

  void checkInput(int index, @Nullable Tensor tensor) {
    if (!fits(tensor, inputs.get(index))) {
      throw mismatch(
          "input", inputs.get(index), tensor == null ? "it is missing" : "got " + tensor);
    }
  }

  void checkInputs(Tensor[] tensors) {
    for (int i = 0; i < tensors.length; i++) {
      checkInput(i, tensors[i]);
    }
    for (int i = 0; i < repeats.size(); i++) {
      RepeatedAxis repeat = repeats.get(i);
      long size = repeat.first().size(tensors);
      if (repeat.again().size(tensors) != size) {
        int input = repeat.again().input();
        String firstInput = inputs.get(repeat.first().input()).name();
        throw mismatch(
            "input",
            inputs.get(input),
            "got %s, while %s is %d in input %s"
                .formatted(tensors[input], repeat.axis(), size, firstInput));
      }
    }
  }

  /** Checks that results of the given types can be written into {@code tensors}. */
  void checkOutputs(Tensor[] tensors, List<ValueType> types) {
    for (int i = 0; i < tensors.length; i++) {
      String name = outputs.get(i).name();
      ElementType element = outputs.get(i).elementType();
      // Beneath StringPlans, strings are the numbers that the plan has.
      if (!fits(tensors[i], element, types.get(i))
          && !fits(tensors[i], types.get(i).element(), types.get(i))) {
        throw new IngotException(
            "output %s: expected %s%s for these inputs, but got %s"
                .formatted(name, element, types.get(i).shape(), tensors[i]));
      }
      if (tensors[i].isReadOnly()) {
        throw new IngotException("output " + name + ": the tensor is read-only");
      }
    }
  }

  /** Returns each tensor by its input's name, in order. */
  Map<String, Tensor> named(Tensor[] tensors) {
    Map<String, Tensor> named = new LinkedHashMap<>();
    for (int i = 0; i < tensors.length; i++) {
      named.put(inputs.get(i).name(), tensors[i]);
    }
    return named;
  }

  private static void order(
      String role, List<TensorSpec> specs, Map<String, Tensor> named, Tensor[] ordered) {
    for (int i = 0; i < ordered.length; i++) {
      Tensor tensor = named.get(specs.get(i).name());
      if (tensor == null) {
        refuseUnknown(role, specs, named);
        throw mismatch(role, specs.get(i), "it is missing");
      }
      ordered[i] = tensor;
    }
    if (named.size() > ordered.length) {
      refuseUnknown(role, specs, named);
    }
  }

  private static void refuseUnknown(
      String role, List<TensorSpec> specs, Map<String, Tensor> named) {
    named.keySet().forEach(name -> indexOf(role, specs, name));
  }

  private static int indexOf(String role, List<TensorSpec> specs, String name) {
    for (int i = 0; i < specs.size(); i++) {
      if (specs.get(i).name().equals(name)) {
        return i;
      }
    }
    throw new IngotException(
        "there is no %s %s: the %ss are %s"
            .formatted(role, name, role, specs.stream().map(TensorSpec::name).toList()));
  }

  private static boolean fits(@Nullable Tensor tensor, TensorSpec spec) {
    if (tensor == null
        || tensor.elementType() != spec.elementType()
        || tensor.rank() != spec.axes().size()
        || (tensor.isRagged() && !(spec.axes().get(1) instanceof Axis.Ragged))) {
      return false;
    }
    for (int axis = 0; axis < tensor.rank(); axis++) {
      if (spec.axes().get(axis) instanceof Axis.Fixed fixed && fixed.size() != tensor.size(axis)) {
        return false;
      }
    }
    return true;
  }

  private static boolean fits(@Nullable Tensor tensor, ElementType element, ValueType type) {
    if (tensor == null || tensor.elementType() != element || tensor.rank() != type.shape().rank()) {
      return false;
    }
    for (int axis = 0; axis < tensor.rank(); axis++) {
      if (type.shape().get(axis) != tensor.size(axis)) {
        return false;
      }
    }
    return true;
  }

  private static IngotException mismatch(String role, TensorSpec spec, String fault) {
    return new IngotException(
        "%s %s: expected %s, but %s".formatted(role, spec.name(), spec.type(), fault));
  }

  /** An axis of an input. */
  private record InputAxis(int input, int axis) {
    long size(Tensor[] tensors) {
      return tensors[input].size(axis);
    }
  }

  /** A named axis that gets its size at {@code first}, and must have it {@code again}. */
  private record RepeatedAxis(Axis axis, InputAxis first, InputAxis again) {}
}
