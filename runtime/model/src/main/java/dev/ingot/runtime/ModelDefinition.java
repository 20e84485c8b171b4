package dev.ingot.runtime;

import dev.ingot.runtime.flow.Flow;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.Nullable;

/**
 * The methods that a generated class overrides to define its {@link Model}, and that only the
 * runtime calls.
 */
public abstract class ModelDefinition {
  /**
   * The version of the interface between generated code and this runtime.
   *
   * @hidden
   */
  @ApiStatus.Internal public static final int VERSION = 5;

  ModelDefinition() {}

  /**
   * Refuses a class that was generated for another runtime. Generated code calls this before it
   * uses anything that this runtime might lack.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected static void requireVersion(Class<?> model, int version) {
    if (version < VERSION) {
      throw new IngotException(
          "%s was compiled by an older Ingot: it needs version %d of the runtime's interface, but this is version %d. Compile its jar again with `ingot compile OLD.jar -o NEW.jar`"
              .formatted(model.getName(), version, VERSION));
    }
    if (version > VERSION) {
      throw new IngotException(
          "%s was compiled by a newer Ingot: it needs version %d of the runtime's interface, but this is version %d. Upgrade dev.ingot:ingot-runtime"
              .formatted(model.getName(), version, VERSION));
    }
  }

  /**
   * Returns the checksum of each resource that the class was compiled with, by its name. The
   * model's constructor calls this.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected Map<String, Long> checksums() {
    return Map.of();
  }

  /**
   * Returns the strings that the model's constants hold by their positions here. The model's
   * constructor calls this.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected List<String> strings() {
    return List.of("");
  }

  /**
   * Records the kernels for one set of input shapes. Several threads may be in it at once.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected void record(Recorder k) {
    throw new IllegalStateException(getClass().getName() + " has a flow instead of one plan");
  }

  /**
   * Returns the code of a call, if the model branches, loops or has sizes that depend on data. It
   * takes the place of {@link #record}. The model's constructor calls this.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected @Nullable Consumer<Flow> flow() {
    return null;
  }

  /**
   * Names the values that the branches of a flow compute only to give them as {@code output}.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  protected List<String> branchResults(String output) {
    return List.of();
  }
}
