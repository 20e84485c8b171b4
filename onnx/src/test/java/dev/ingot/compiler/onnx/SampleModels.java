package dev.ingot.compiler.onnx;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Small valid models that between them use every operator and each kind of structure. */
public final class SampleModels {
  private SampleModels() {}

  /** Writes a model for each use of an operator, every other one with symbols for its sizes. */
  public static List<Path> operators(Path folder) {
    List<Path> files = new ArrayList<>();
    for (OperatorCase use : OperatorCases.all().toList()) {
      files.add(use.save(folder.resolve(files.size() + ".onnx"), files.size() % 2 == 0));
    }
    return files;
  }

  /** Returns a model with a function, a branch and shape arithmetic. */
  public static OnnxBuilder branching() {
    OnnxBuilder relu =
        new OnnxBuilder(17).input("a", ElementType.F32).node("Relu", "a", "b").output("b");
    OnnxBuilder branch = new OnnxBuilder(17).node("Neg", "f", "r").output("r");
    return new OnnxBuilder(17)
        .input("x", ElementType.F32, "n", 1, 4, 4)
        .initializer("w", Tensor.zeros(ElementType.F32, 1, 1, 2, 2))
        .initializer("yes", Tensor.of(new boolean[] {true}))
        .function("F", relu)
        .node("Conv", "x w", "c", "pads", List.of(1, 0, 1, 0))
        .node("local.F", "c", "f")
        .node("If", "yes", "i", "then_branch", branch, "else_branch", branch)
        .node("Shape", "i", "s")
        .node("Reshape", "c s", "y")
        .output("y");
  }

  /** Returns a model whose data decides a branch within a loop, and which has a scan. */
  public static OnnxBuilder looping() {
    OnnxBuilder longer = new OnnxBuilder(17).node("Concat", "kept row", "a", "axis", 0).output("a");
    OnnxBuilder body =
        new OnnxBuilder(17)
            .input("i", ElementType.I64)
            .input("more", ElementType.BOOL)
            .input("kept", ElementType.F32, "length")
            .node("Gather", "x i", "row")
            .node(
                "If",
                "on",
                "next",
                "then_branch",
                longer,
                "else_branch",
                new OnnxBuilder(17).output("kept"))
            .node("Less", "i three", "still")
            .output("still", "next", "row");
    OnnxBuilder step =
        new OnnxBuilder(17)
            .input("sum", ElementType.F32, 6)
            .input("item", ElementType.F32, 6)
            .node("Add", "sum item", "total")
            .output("total", "item");
    return new OnnxBuilder(17)
        .input("x", ElementType.F32, "n", 6)
        .input("on", ElementType.BOOL)
        .initializer("three", Tensor.of(new long[] {3}))
        .initializer("zeros", Tensor.zeros(ElementType.F32, 6))
        .node("Loop", "three on zeros", "y rows", "body", body)
        .node("Scan", "zeros rows", "z items", "body", step, "num_scan_inputs", 1)
        .output("y", "z", "items");
  }

  /** Returns a model with a loop, a sequence and each operator that makes much of little. */
  public static OnnxBuilder generating() {
    OnnxBuilder body =
        new OnnxBuilder(17)
            .input("round", ElementType.I64)
            .input("more", ElementType.BOOL)
            .input("sum", ElementType.I64, 3)
            .node("Add", "sum round", "next")
            .node("Identity", "more", "still")
            .output("still", "next");
    return new OnnxBuilder(17)
        .input("x", ElementType.F32, "n", 6)
        .initializer("zero", Tensor.of(new long[] {0}))
        .initializer("one", Tensor.of(new long[] {1}))
        .initializer("three", Tensor.of(new long[] {3}))
        .integers("twice", 2)
        .integers("shape", 6, 6)
        .node("Range", "zero three one", "range")
        .node("Loop", "three _ range", "looped", "body", body)
        .node("Tile", "looped twice", "tiled")
        .node("Expand", "tiled shape", "expanded")
        .node("Cast", "expanded", "w", "to", 1)
        .node("ConstantOfShape", "shape", "filled")
        .node("SequenceConstruct", "w filled", "both")
        .node("ConcatFromSequence", "both", "joined", "axis", 1)
        .node("MatMul", "x joined", "y")
        .output("y");
  }
}
