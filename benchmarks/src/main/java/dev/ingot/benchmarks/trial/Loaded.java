package dev.ingot.benchmarks.trial;

import dev.ingot.tensor.Tensor;
import java.util.Map;

/** A model in one engine. It lives until its process ends. */
interface Loaded {
  /** Puts inputs into the form that suits the engine best. */
  PreparedCall prepare(Map<String, Tensor> inputs) throws Exception;

  /** One whole call, up to outputs on the heap. */
  interface PreparedCall {
    Map<String, Tensor> run() throws Exception;
  }
}
