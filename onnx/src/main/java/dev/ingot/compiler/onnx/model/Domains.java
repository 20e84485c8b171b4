package dev.ingot.compiler.onnx.model;

/** What the name of an operator starts with, if it is not in ONNX's default domain. */
public final class Domains {
  /** Classical machine learning. */
  public static final String ML = "ai.onnx.ml.";

  /** ONNX Runtime's own operators. */
  public static final String CONTRIB = "com.microsoft.";

  private Domains() {}
}
