package dev.ingot.runtime;

import dev.ingot.runtime.program.Recorder;
import java.util.List;
import java.util.function.Consumer;

/** Stands in for a generated class. {@link ModelLoader} defines it anew for each set of weights. */
public final class ScriptedModel extends Model {
  private final Consumer<Recorder> body;

  public ScriptedModel(
      int version,
      List<TensorSpec> inputs,
      List<TensorSpec> outputs,
      LoadOptions options,
      Consumer<Recorder> body) {
    super(version, "model.weights", inputs, outputs, options);
    this.body = body;
  }

  @Override
  protected void record(Recorder k) {
    body.accept(k);
  }
}
