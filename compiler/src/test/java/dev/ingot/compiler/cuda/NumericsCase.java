package dev.ingot.compiler.cuda;

import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.numerics.AccuracySweep;
import dev.ingot.compiler.numerics.MeanCases;
import dev.ingot.compiler.numerics.NanCases;
import dev.ingot.ir.graph.Graph;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Tolerance;
import java.util.function.Consumer;

/** What the manual promises of functions, means and NaN, on a GPU. */
enum NumericsCase {
  FUNCTIONS {
    @Override
    void check() {
      AccuracySweep sweep = new AccuracySweep(AccuracySweep.Host.NONE);
      onGpu(sweep.graph(), model -> sweep.check(model::run, false));
    }
  },
  MEANS {
    @Override
    void check() {
      onGpu(MeanCases.graph(), model -> MeanCases.check(model::run));
    }
  },
  NAN {
    @Override
    void check() {
      onGpu(NanCases.graph(), model -> NanCases.check(model::run, Tolerance.standard()));
    }
  };

  abstract void check();

  private static void onGpu(Graph graph, Consumer<Model> user) {
    try (Model model = Ingot.compile(graph, KernelCase.ON_GPU).load()) {
      user.accept(model);
    }
  }
}
