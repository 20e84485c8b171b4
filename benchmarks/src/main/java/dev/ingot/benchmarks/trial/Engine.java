package dev.ingot.benchmarks.trial;

/** The two sides of a comparison. */
public enum Engine {
  INGOT("Ingot"),
  ONNX_RUNTIME("ONNX Runtime");

  private final String title;

  Engine(String title) {
    this.title = title;
  }

  @Override
  public String toString() {
    return title;
  }
}
