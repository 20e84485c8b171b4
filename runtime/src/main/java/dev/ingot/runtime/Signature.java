package dev.ingot.runtime;

import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A model's inputs and outputs, and the checks that keep wrong tensors from native code. */
record Signature(List<TensorSpec> inputs, List<TensorSpec> outputs) {
  Signature {
    inputs = List.copyOf(inputs);
    outputs = List.copyOf(outputs);
  }

  /** Puts tensors that are given by name into the order of the inputs. */
  Tensor[] ordered(Map<String, Tensor> named) {
    List<String> names = inputs.stream().map(TensorSpec::name).toList();
    for (String name : named.keySet()) {
      if (!names.contains(name)) {
        throw new IngotException("there is no input " + name + ": the inputs are " + names);
      }
    }
    Tensor[] tensors = new Tensor[inputs.size()];
    for (int i = 0; i < tensors.length; i++) {
      Tensor tensor = named.get(names.get(i));
      if (tensor == null) {
        throw mismatch(inputs.get(i), "it is missing");
      }
      tensors[i] = tensor;
    }
    return tensors;
  }

  Map<String, Tensor> named(List<Tensor> results) {
    Map<String, Tensor> named = new LinkedHashMap<>();
    for (int i = 0; i < outputs.size(); i++) {
      named.put(outputs.get(i).name(), results.get(i));
    }
    return Collections.unmodifiableMap(named);
  }

  /** Returns the type of each tensor by its input's name, once all are known to fit. */
  Map<String, ValueType> check(Tensor[] tensors) {
    if (tensors.length != inputs.size()) {
      throw new IngotException(
          "expected %d inputs %s, but got %d".formatted(inputs.size(), inputs, tensors.length));
    }
    Map<String, ValueType> types = new LinkedHashMap<>();
    Map<Axis, Sighting> sightings = new HashMap<>();
    for (int i = 0; i < tensors.length; i++) {
      check(inputs.get(i), tensors[i], sightings);
      types.put(
          inputs.get(i).name(),
          new ValueType(tensors[i].elementType(), Dims.of(tensors[i].shape())));
    }
    return types;
  }

  private static void check(
      TensorSpec spec, @Nullable Tensor tensor, Map<Axis, Sighting> sightings) {
    if (tensor == null
        || tensor.elementType() != spec.elementType()
        || tensor.rank() != spec.axes().size()) {
      throw mismatch(spec, "got " + tensor);
    }
    for (int position = 0; position < tensor.rank(); position++) {
      Axis axis = spec.axes().get(position);
      long size = tensor.size(position);
      if (axis instanceof Axis.Fixed fixed) {
        if (fixed.size() != size) {
          throw mismatch(spec, "got " + tensor);
        }
        continue;
      }
      Sighting first = sightings.putIfAbsent(axis, new Sighting(spec.name(), size));
      if (first != null && first.size() != size) {
        throw mismatch(
            spec,
            "got %s, while %s is %d in input %s"
                .formatted(tensor, axis, first.size(), first.input()));
      }
    }
  }

  private static IngotException mismatch(TensorSpec spec, String fault) {
    return new IngotException(
        "input %s: expected %s, but %s".formatted(spec.name(), spec.type(), fault));
  }

  /** Where a named axis first got its size. */
  private record Sighting(String input, long size) {}
}
