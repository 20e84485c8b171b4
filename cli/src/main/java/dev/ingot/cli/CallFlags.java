package dev.ingot.cli;

import dev.ingot.codegen.jar.CompiledRows;
import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.TuningReport;
import dev.ingot.compiler.flag.Flag;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.offload.OffloadPlan;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Node;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.dnnl.HostLibrary;
import dev.ingot.runtime.primitive.PrimitiveLibrary.Bf16;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.io.PrintWriter;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code run} and {@code bench} share: the arguments that give a model and its inputs. */
final class CallFlags {
  /** A loaded model and a tensor for each of its inputs. */
  record Prepared(
      Model model, Map<String, Tensor> inputs, LoadOptions options, Inspection inspection)
      implements AutoCloseable {
    @Override
    public void close() {
      model.close();
      options.tables().ifPresent(TableStore::close);
    }
  }

  @Mixin private ModelArgument model;

  @Option(
      names = "--input",
      paramLabel = "INPUT=F.npy",
      description =
          "An input, whose name a model of one input does not need. One left out comes from the test folder, or is seeded random.")
  private List<String> inputs = new ArrayList<>();

  @Mixin private LoadFlags loadFlags;
  @Mixin private CompileFlags compileFlags;
  @Mixin private TuneFlag tune;
  @Mixin private StoreFlags tables;

  Prepared prepare(PrintWriter err) {
    CompileOptions options = compileFlags.options();
    LoadOptions load = loadFlags.options();
    if (model.isJar()) {
      if (tune.isGiven()) {
        throw CompileFlags.needsSource(model.path(), "--tune");
      }
      compileFlags.checkSuitJar(
          model.path(), Set.of(Flag.TARGET, Flag.DIM, Flag.SHAPE, Flag.OFFLOAD, Flag.MEMORY));
      ModelJar jar = ModelJar.open(model.path());
      Inspection inspection = Inspection.ofPlaced(jar.graph());
      compileFlags.checkTarget(model.path());
      Optional<OffloadPlan> offload = compileFlags.offloadOf(inspection, err);
      if (offload.isPresent()) {
        load = load.withOffload(offload.get().settings());
        inspection = offload.get().inspection();
      }
      Map<String, Tensor> given =
          givenInputs(inspection.graph().inputs().stream().map(Node::name).toList());
      Map<String, Tensor> all =
          SampleInputs.complete(inspection.graph(), given, options.bindings());
      notePrecision(inspection, err);
      return loaded(jar::load, all, load, inspection);
    }

    ModelFile file = model.read();
    Map<String, Tensor> given = givenInputs(List.copyOf(file.inputs().keySet()));
    for (String name : options.bindings().constants().keySet()) {
      if (given.containsKey(name)) {
        throw new IngotException("input " + name + " is given by both --input and --const");
      }
    }
    model.testInputs(file).forEach(given::putIfAbsent);
    options = options.withConstants(file.constantsAmong(given));
    given.keySet().removeAll(options.bindings().constants().keySet());

    Compilation compilation = tune.compile(file, options, given, load.threads(), err);
    compilation
        .tuning()
        .map(TuningReport::summary)
        .ifPresent(text -> text.lines().forEach(err::println));
    Map<String, Tensor> all =
        SampleInputs.complete(compilation.inspection().graph(), given, Bindings.NONE);
    notePrecision(compilation.inspection(), err);
    return loaded(compilation::load, all, load, compilation.inspection());
  }

  /** Reads the files of {@code --input}, for a model that has the {@code declared} inputs. */
  private Map<String, Tensor> givenInputs(List<String> declared) {
    Map<String, Tensor> given = new HashMap<>();
    for (String input : inputs) {
      int sign = input.indexOf('=');
      if (sign < 0 && declared.size() != 1) {
        throw new IngotException(
            "--input %s: expected INPUT=F.npy, as the model has the inputs %s"
                .formatted(input, declared));
      }
      String name = sign < 0 ? declared.get(0) : input.substring(0, sign);
      if (given.put(name, read(input.substring(sign + 1))) != null) {
        throw new IngotException("--input gives " + name + " twice");
      }
    }
    return given;
  }

  private static Tensor read(String file) {
    try {
      return Npy.read(Path.of(file));
    } catch (InvalidPathException e) {
      throw new IngotException("--input: " + e.getMessage(), e);
    }
  }

  /** Tables that are given must fit: a model would make an absent one, and read zeros. */
  private Prepared loaded(
      Function<LoadOptions, Model> loader,
      Map<String, Tensor> all,
      LoadOptions load,
      Inspection inspection) {
    TableStore store = tables.openIfGiven();
    if (store == null) {
      return new Prepared(loader.apply(load), all, load, inspection);
    }
    try {
      CompiledRows.check(inspection.graph(), store);
      return new Prepared(
          loader.apply(load.withTables(store)), all, load.withTables(store), inspection);
    } catch (RuntimeException failure) {
      store.close();
      throw failure;
    }
  }

  private static void notePrecision(Inspection inspection, PrintWriter err) {
    if (inspection.graph().precision() == Precision.BF16 && new HostLibrary().bf16() == Bf16.NONE) {
      err.println(
          "note: this processor has neither AMX nor AVX-512 bf16, so the model runs in f32");
    }
  }
}
