package dev.ingot.runtime.aot;

import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.weights.Resources;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;

/**
 * What the planner has found out about a model's weights, such as whether they suit Winograd's
 * method. It holds for all machines and sizes, and spares a first call a pass over the weights.
 */
public record StoredSurveys(List<Survey> surveys) {
  public static final StoredSurveys NONE = new StoredSurveys(List.of());

  /** The elements of a constant that is derived from the weights. */
  public record Survey(StepOperand constant, Tensor elements) {}

  /** Reads those of a model's class. If they cannot be read, the planner makes them again. */
  public static StoredSurveys find(Class<?> model) {
    try {
      return resourceName(model)
          .filter(name -> Resources.isStated(model, name))
          .map(name -> Resources.read(model, name, InputStream::readAllBytes))
          .map(bytes -> ValueReader.fromBytes(bytes, StoredSurveys.class))
          .orElse(NONE);
    } catch (IngotException unreadable) {
      System.getLogger(StoredSurveys.class.getName())
          .log(System.Logger.Level.DEBUG, "surveying anew", unreadable);
      return NONE;
    }
  }

  static Optional<String> resourceName(Class<?> model) {
    return StoredPlan.BUILD.map(build -> model.getSimpleName() + "." + build + ".surveys");
  }
}
