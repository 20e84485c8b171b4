package dev.ingot.junit;

import static java.util.stream.Collectors.joining;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.inspect.Kernel;
import dev.ingot.patterns.Remark;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.opentest4j.AssertionFailedError;

/**
 * Assertions about what was fused. A name is that of a node or of its value. A failure explains its
 * nodes as {@code ingot inspect --why} does.
 *
 * <pre>{@code
 * assertThatModel(Ingot.compile(Path.of("net.onnx")))
 *     .fuses("/conv1/Conv", "/relu/Relu")
 *     .keepsApart("h", "y", "`h` is also a graph output");
 * }</pre>
 */
public final class FusionAssert {
  private final Inspection inspection;

  private FusionAssert(Inspection inspection) {
    this.inspection = inspection;
  }

  /** Starts assertions about the last stage. */
  public static FusionAssert assertThatModel(Compilation compilation) {
    return new FusionAssert(compilation.inspection());
  }

  /** Asserts that one kernel does the work of all these nodes. */
  public FusionAssert fuses(String first, String second, String... more) {
    List<String> names = Stream.concat(Stream.of(first, second), Stream.of(more)).toList();
    return check(shareKernel(names), "expected one kernel for " + names, names);
  }

  /** Asserts that no kernel does the work of both nodes. */
  public FusionAssert keepsApart(String first, String second) {
    List<String> names = List.of(first, second);
    return check(!shareKernel(names), "expected separate kernels for " + names, names);
  }

  /**
   * Asserts that two nodes are kept apart, by a near miss whose reason contains {@code because}.
   */
  public FusionAssert keepsApart(String first, String second, String because) {
    List<Remark> onBoth = new ArrayList<>(inspection.remarksOn(first));
    onBoth.retainAll(inspection.remarksOn(second));
    boolean explained =
        onBoth.stream()
            .anyMatch(
                remark ->
                    remark.outcome() == Remark.Outcome.REJECTED
                        && remark.reason().contains(because));
    List<String> names = List.of(first, second);
    return keepsApart(first, second)
        .check(explained, "expected " + names + " to be apart because \"" + because + "\"", names);
  }

  /** Asserts that the rule of this name rewrote the node. */
  public FusionAssert applies(String rule, String node) {
    boolean applied =
        inspection.remarksOn(node).stream()
            .anyMatch(
                remark -> remark.outcome() == Remark.Outcome.APPLIED && remark.rule().equals(rule));
    return check(applied, "expected the rule " + rule + " to rewrite " + node, List.of(node));
  }

  /** Asserts a bound on the number of kernels in the whole model. */
  public FusionAssert hasAtMostKernels(int most) {
    if (inspection.kernels().size() > most) {
      throw new AssertionFailedError(
          "expected at most " + most + " kernels\n\n" + inspection.summary());
    }
    return this;
  }

  private boolean shareKernel(List<String> names) {
    List<Kernel> shared = new ArrayList<>(inspection.kernelsOf(names.get(0)));
    names.forEach(name -> shared.retainAll(inspection.kernelsOf(name)));
    return !shared.isEmpty();
  }

  private FusionAssert check(boolean holds, String expectation, List<String> names) {
    if (!holds) {
      throw new AssertionFailedError(
          expectation + "\n\n" + names.stream().map(inspection::why).collect(joining("\n")));
    }
    return this;
  }
}
