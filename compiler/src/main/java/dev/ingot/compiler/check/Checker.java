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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Compiles the model of a test folder and compares its results with those of every data set.
 *
 * <pre>{@code
 * Checker checker = new Checker(CompileOptions.defaults(), LoadOptions.defaults(), Tolerance.standard());
 * TestFolder.findAll(Path.of("models")).forEach(folder -> System.out.println(checker.check(folder)));
 * }</pre>
 */
public record Checker(CompileOptions compileOptions, LoadOptions loadOptions, Tolerance tolerance) {
  private static final int MAX_FAULTS_SHOWN = 4;

  /**
   * Returns the verdict. Whatever goes wrong with one folder is a verdict too, not an exception.
   */
  public Verdict check(TestFolder folder) {
    return check(folder, compilation -> {});
  }

  /** As the other {@code check}, and shows each compilation to {@code observer} before it runs. */
  public Verdict check(TestFolder folder, Consumer<Compilation> observer) {
    try {
      ModelFile file = ModelFile.read(folder.model(), compileOptions.outputs());
      Set<String> bound = inputsToBind(file);
      return firstFault(folder, file, bound, observer)
          .map(fault -> new Verdict(Outcome.FAIL, folder.name(), fault))
          .orElseGet(() -> new Verdict(Outcome.PASS, folder.name(), caveat(bound)));
    } catch (UnsoundRewriteException e) {
      return new Verdict(Outcome.FAIL, folder.name(), e.getMessage());
    } catch (IngotException e) {
      return new Verdict(Outcome.UNSUPPORTED, folder.name(), e.getMessage());
    } catch (OutOfMemoryError e) {
      return new Verdict(Outcome.FAIL, folder.name(), "out of memory: " + e.getMessage());
    } catch (RuntimeException | Error e) {
      return new Verdict(Outcome.FAIL, folder.name(), "a fault in Ingot itself: " + e);
    }
  }

  /** Returns the inputs that must be constants and that the options leave open, in order. */
  private Set<String> inputsToBind(ModelFile file) {
    Set<String> open = new LinkedHashSet<>(file.inputs().keySet());
    open.retainAll(file.inputsNeededAsConstants());
    open.removeAll(compileOptions.bindings().constants().keySet());
    return open.isEmpty() || importsUnbound(file) ? Set.of() : open;
  }

  /** An input that could decide a shape need not, as in a branch that is never taken. */
  private boolean importsUnbound(ModelFile file) {
    try {
      file.toGraph(compileOptions.bindings());
      return true;
    } catch (IngotException refused) {
      return false;
    }
  }

  private static String caveat(Set<String> bound) {
    if (bound.isEmpty()) {
      return "";
    }
    return "only with %s bound as %s; compile refuses the model without %s"
        .formatted(
            String.join(" and ", bound),
            bound.size() == 1 ? "a constant" : "constants",
            bound.stream()
                .map(name -> "--const " + name + "=F.npy")
                .collect(Collectors.joining(" ")));
  }

  private Optional<String> firstFault(
      TestFolder folder, ModelFile file, Set<String> bound, Consumer<Compilation> observer) {
    if (folder.dataSets().isEmpty()) {
      throw new IngotException(folder.path() + ": has no test_data_set_0 to compare with");
    }
    // Data sets that agree on the inputs which must be constants share one compilation.
    Map<Map<String, Tensor>, List<TestFolder.DataSet>> groups = new LinkedHashMap<>();
    for (TestFolder.DataSet data : folder.dataSets()) {
      Map<String, Tensor> constants = new HashMap<>(data.inputs(file));
      constants.keySet().retainAll(bound);
      groups.computeIfAbsent(constants, any -> new ArrayList<>()).add(data);
    }
    for (var group : groups.entrySet()) {
      Compilation compilation = Ingot.compile(file, compileOptions.withConstants(group.getKey()));
      observer.accept(compilation);
      try (Model model = compilation.load(loadOptions)) {
        for (TestFolder.DataSet data : group.getValue()) {
          Optional<String> fault = fault(model, data.inputs(file), data);
          if (fault.isPresent()) {
            return Optional.of(data.name() + ": " + fault.get());
          }
        }
      }
    }
    return Optional.empty();
  }

  private Optional<String> fault(Model model, Map<String, Tensor> given, TestFolder.DataSet data) {
    List<String> names = model.outputs().stream().map(TensorSpec::name).toList();
    Map<String, Tensor> expected =
        compileOptions.outputs().isEmpty() ? data.outputs(names) : data.someOutputs(names);
    Map<String, Tensor> inputs = new HashMap<>(given);
    inputs.keySet().retainAll(model.inputs().stream().map(TensorSpec::name).toList());
    Map<String, Tensor> actual;
    try {
      actual = model.run(inputs);
    } catch (IngotException e) {
      return Optional.of(e.getMessage());
    }
    List<String> faults = new ArrayList<>();
    actual.forEach(
        (name, value) ->
            tolerance
                .mismatch(Objects.requireNonNull(expected.get(name)), value)
                .ifPresent(difference -> faults.add("output " + name + ": " + difference)));
    return faults.isEmpty() ? Optional.empty() : Optional.of(summary(faults));
  }

  /** Tells of several outputs, since rounding in the first could hide a fault in the next. */
  private static String summary(List<String> faults) {
    int shown = Math.min(faults.size(), MAX_FAULTS_SHOWN);
    return String.join(". Also ", faults.subList(0, shown))
        + (shown < faults.size() ? ". Also " + (faults.size() - shown) + " more" : "");
  }
}
