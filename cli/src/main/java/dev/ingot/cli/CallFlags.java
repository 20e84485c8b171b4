package dev.ingot.cli;

import dev.ingot.cli.table.StoreFlags;
import dev.ingot.cli.terminal.Terminal;
import dev.ingot.codegen.jar.CompiledRows;
import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.TuningReport;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.dnnl.HostLibrary;
import dev.ingot.runtime.primitive.PrimitiveLibrary.Bf16;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.io.PrintWriter;
import java.util.Map;
import java.util.function.Function;
import picocli.CommandLine.Mixin;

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
  @Mixin private InputFlags inputs;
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
      ModelJar jar = compileFlags.openJar(model.path(), /* sizesInputs= */ true);
      Inspection inspection = Inspection.ofPlaced(jar.graph());

      load = compileFlags.withOffload(load, inspection.graph(), err);
      Map<String, Tensor> all = inputs.forJar(inspection.graph(), options.bindings());
      notePrecision(inspection, err);
      return loaded(jar::load, all, load, inspection);
    }

    ModelFile file = model.read(options);
    InputFlags.Given given = inputs.forSource(model, file, options);
    Compilation compilation =
        tune.compile(file, given.options(), given.inputs(), load.threads(), err);
    compilation
        .tuning()
        .map(TuningReport::summary)
        .ifPresent(text -> text.lines().forEach(err::println));
    Map<String, Tensor> all =
        SampleInputs.complete(compilation.inspection().graph(), given.inputs(), Bindings.NONE);
    notePrecision(compilation.inspection(), err);
    return loaded(compilation::load, all, load, compilation.inspection());
  }

  /** Loads the model as a language model, which may be several files. */
  LoadedGenerator loadGenerator(PrintWriter err) {
    if (tune.isGiven() || tables.areGiven()) {
      throw new IngotException("generation is timed without --tune, and without tables");
    }
    return new LoadedGenerator(
        LanguageModelFiles.at(model.path()),
        file -> compileFlags.load(file, loadFlags.options(), err));
  }

  Map<String, Tensor> namedInputs() {
    return inputs.named();
  }

  int threads() {
    return loadFlags.options().threads();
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
      Terminal.note(
          err, " this processor has neither AMX nor AVX-512 bf16, so the model runs in f32");
    }
  }
}
