package dev.ingot.compiler.check;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.check.Verdict.Outcome;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.patterns.UnsoundRewriteException;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Compiles the model of a test folder and compares its results with those of every data set.
 *
 * <pre>{@code
 * Checker checker = new Checker(CompileOptions.defaults(), LoadOptions.defaults(), Tolerance.standard());
 * TestFolder.findAll(Path.of("models")).forEach(folder -> System.out.println(checker.check(folder)));
 * }</pre>
 */
public record Checker(CompileOptions compileOptions, LoadOptions loadOptions, Tolerance tolerance) {
  /**
   * Returns the verdict. Whatever goes wrong with one folder is a verdict too, not an exception.
   */
  public Verdict check(TestFolder folder) {
    return check(folder, compilation -> {});
  }

  /** As the other {@code check}, and shows each compilation to {@code observer} before it runs. */
  public Verdict check(TestFolder folder, Consumer<Compilation> observer) {
    try {
      return firstFault(folder, observer)
          .map(fault -> new Verdict(Outcome.FAIL, folder.name(), fault))
          .orElseGet(() -> new Verdict(Outcome.PASS, folder.name(), ""));
    } catch (UnsoundRewriteException e) {
      return new Verdict(Outcome.FAIL, folder.name(), e.getMessage());
    } catch (IngotException e) {
      return new Verdict(Outcome.UNSUPPORTED, folder.name(), e.getMessage());
    } catch (OutOfMemoryError e) {
      return new Verdict(Outcome.FAIL, folder.name(), "out of memory: " + e.getMessage());
    } catch (RuntimeException e) {
      return new Verdict(Outcome.FAIL, folder.name(), "a fault in Ingot itself: " + e);
    }
  }

  private Optional<String> firstFault(TestFolder folder, Consumer<Compilation> observer) {
    ModelFile file = ModelFile.read(folder.model());
    if (folder.dataSets().isEmpty()) {
      throw new IngotException(folder.path() + ": has no test_data_set_0 to compare with");
    }
    // Data sets that agree on the inputs which must be constants share one compilation.
    Map<Map<String, Tensor>, List<TestFolder.DataSet>> groups = new LinkedHashMap<>();
    for (TestFolder.DataSet data : folder.dataSets()) {
      Map<String, Tensor> constants = file.constantsAmong(data.inputs(file.inputs().keySet()));
      groups.computeIfAbsent(constants, any -> new ArrayList<>()).add(data);
    }
    for (var group : groups.entrySet()) {
      Compilation compilation = Ingot.compile(file, compileOptions.withConstants(group.getKey()));
      observer.accept(compilation);
      try (Model model = compilation.load(loadOptions)) {
        for (TestFolder.DataSet data : group.getValue()) {
          Optional<String> fault = fault(model, data.inputs(file.inputs().keySet()), data);
          if (fault.isPresent()) {
            return Optional.of(data.name() + ": " + fault.get());
          }
        }
      }
    }
    return Optional.empty();
  }

  private Optional<String> fault(Model model, Map<String, Tensor> given, TestFolder.DataSet data) {
    Map<String, Tensor> expected =
        data.outputs(model.outputs().stream().map(TensorSpec::name).toList());
    Map<String, Tensor> inputs = new HashMap<>(given);
    inputs.keySet().retainAll(model.inputs().stream().map(TensorSpec::name).toList());
    Map<String, Tensor> actual;
    try {
      actual = model.run(inputs);
    } catch (IngotException e) {
      return Optional.of(e.getMessage());
    }
    return actual.entrySet().stream()
        .flatMap(
            output ->
                tolerance
                    .mismatch(
                        Objects.requireNonNull(expected.get(output.getKey())), output.getValue())
                    .map(difference -> "output " + output.getKey() + ": " + difference)
                    .stream())
        .findFirst();
  }
}
