package dev.ingot.runtime.lowering.choice;

import java.util.List;

/** Decides between methods that give the same result, up to rounding. */
@FunctionalInterface
public interface Chooser {
  /** Takes the method that is estimated to be the fastest. */
  Chooser BY_ESTIMATE = question -> question.methods().get(0);

  /**
   * A decision that lowering has come to.
   *
   * @param node the kernel that it is about, or an empty string for the whole plan
   * @param signature the operation and its sizes, on which the speed of each method depends
   * @param methods those that can compute it, the most promising first
   */
  record Question(String node, String signature, List<Method> methods) {}

  /** Takes {@code method} wherever it is on offer, and else the estimate. */
  static Chooser favouring(Method method) {
    return question -> question.methods().contains(method) ? method : BY_ESTIMATE.choose(question);
  }

  /** Returns one of the question's methods. */
  Method choose(Question question);
}
