package dev.ingot.compiler.numerics;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.graph.Graph;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.dnnl.HostMachine;
import java.util.function.Consumer;

/** The two ways in which the CPU runs a model. */
enum CpuPath {
  /** Generated kernels, and oneDNN and Java for what they decline. */
  DEFAULT,
  /** oneDNN and Java alone, as on a system for which no kernels are generated. */
  NO_JIT_KERNELS;

  /** Compiles a graph, and lets {@code user} call the model on this path. */
  void use(Graph graph, Consumer<Model> user) {
    String before = System.getProperty(HostMachine.JIT_PROPERTY, "true");
    System.setProperty(HostMachine.JIT_PROPERTY, Boolean.toString(this == DEFAULT));
    try (Model model = Ingot.compile(graph, CompileOptions.defaults()).load()) {
      user.accept(model);
    } finally {
      System.setProperty(HostMachine.JIT_PROPERTY, before);
    }
  }
}
