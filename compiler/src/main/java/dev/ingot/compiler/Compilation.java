package dev.ingot.compiler;

import dev.ingot.codegen.jar.ModelCode;
import dev.ingot.codegen.source.ModelName;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.ir.graph.Stage;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A model that has been through every pass. Its class is generated when it is first needed. */
public final class Compilation {
  private final Inspection inspection;
  private final ModelName name;
  private @Nullable ModelCode code;

  Compilation(Inspection inspection, CompileOptions options) {
    this.inspection = inspection;
    this.name = options.className().orElseGet(() -> ModelName.forGraph(inspection.graph().name()));
  }

  /** Returns the graph at each stage, and the reasons for each rewrite made or missed. */
  public Inspection inspection() {
    return inspection;
  }

  /** Returns the qualified name of the generated class. */
  public String className() {
    return name.qualified();
  }

  /** Returns the Java source of the generated class. */
  public String source() {
    return code().source();
  }

  /** Writes the jar. If that fails, an earlier file of this name stays as it was. */
  public void writeJar(Path file) {
    code().writeJar(file);
  }

  /** Loads the generated class from memory, to run on all cores. */
  public Model load() {
    return load(LoadOptions.defaults());
  }

  /** Loads the generated class from memory. */
  public Model load(LoadOptions options) {
    return code().load(options);
  }

  private synchronized ModelCode code() {
    if (code == null) {
      code = new ModelCode(inspection.graph(), inspection.graph(Stage.IMPORTED), name);
    }
    return code;
  }
}
