package dev.ingot.runtime;

import dev.ingot.runtime.program.ValueType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs plans of a model that has strings. A plan sees each as an {@code i32}: its position among
 * the model's own strings, or else a number that it has for one call. So equal strings are equal
 * numbers, and no kernel knows of text.
 */
final class StringPlans implements Plans {
  private final Plans plans;
  private final ModelSignature signature;
  private final Dictionary dictionary;

  /** The model's own strings, which all its streams share. */
  record Dictionary(List<String> strings, Map<String, Integer> numbers) {
    static Dictionary of(List<String> strings) {
      Map<String, Integer> numbers = new HashMap<>();
      strings.forEach(text -> numbers.put(text, numbers.size()));
      return new Dictionary(strings, numbers);
    }
  }

  StringPlans(Plans plans, ModelSignature signature, Dictionary dictionary) {
    this.plans = plans;
    this.signature = signature;
    this.dictionary = dictionary;
  }

  @Override
  public void run(Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos) {
    Map<String, Integer> unknown = new LinkedHashMap<>();
    Tensor[] results = outputs.clone();
    for (int i = 0; i < results.length; i++) {
      if (isText(i) && results[i] != null) {
        if (results[i].elementType() != ElementType.STRING) {
          throw new IngotException(
              "output %s: expected strings, but got %s"
                  .formatted(signature.outputs().get(i).name(), results[i]));
        }
        results[i] = Tensor.zeros(ElementType.I32, results[i].shape());
      }
    }
    plans.run(encode(inputs, unknown), results, nanos);
    List<String> added = List.copyOf(unknown.keySet());
    for (int i = 0; i < results.length; i++) {
      if (!isText(i)) {
        outputs[i] = results[i];
        continue;
      }
      if (outputs[i] == null) {
        outputs[i] = Tensor.zeros(ElementType.STRING, results[i].shape());
      }
      decode(results[i], added, outputs[i]);
    }
  }

  private boolean isText(int output) {
    return signature.outputs().get(output).elementType() == ElementType.STRING;
  }

  /** Numbers the strings of the inputs, and adds to {@code unknown} those that the model lacks. */
  private Tensor[] encode(Tensor[] inputs, Map<String, Integer> unknown) {
    Tensor[] encoded = inputs.clone();
    for (int i = 0; i < inputs.length; i++) {
      Tensor input = inputs[i];
      if (input.elementType() == ElementType.STRING) {
        int[] numbers = new int[input.elementCount()];
        try {
          Arrays.setAll(numbers, at -> number(input.getString(at), unknown));
        } catch (IngotException e) {
          throw new IngotException(
              "input " + signature.inputs().get(i).name() + ": " + e.getMessage(), e);
        }
        encoded[i] = Tensor.of(numbers, input.shape());
      }
    }
    return encoded;
  }

  private int number(String text, Map<String, Integer> unknown) {
    Integer own = dictionary.numbers().get(text);
    return own != null
        ? own
        : unknown.computeIfAbsent(text, added -> dictionary.strings().size() + unknown.size());
  }

  private void decode(Tensor numbers, List<String> added, Tensor text) {
    List<String> own = dictionary.strings();
    for (int i = 0; i < numbers.elementCount(); i++) {
      int number = (int) numbers.getLong(i);
      text.setString(i, number < own.size() ? own.get(number) : added.get(number - own.size()));
    }
  }

  @Override
  public List<ValueType> outputTypes(Tensor[] inputs) {
    return plans.outputTypes(encode(inputs, new HashMap<>()));
  }

  @Override
  public List<PlanStep> steps(Tensor[] inputs) {
    return plans.steps(encode(inputs, new HashMap<>()));
  }

  @Override
  public long releaseIdleMemory() {
    return plans.releaseIdleMemory();
  }

  @Override
  public void close() {
    plans.close();
  }
}
