package dev.ingot.cli;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.ir.graph.Device;
import dev.ingot.tensor.IngotException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "classpath",
    description =
        "Prints the class path that a compiled jar needs: the runtime and its dependencies.")
final class ClasspathCommand extends Subcommand {
  @Option(
      names = "--target",
      paramLabel = "TARGET",
      description = "What the jar is compiled for: cpu, the default, or cuda.")
  private String target = "cpu";

  @Option(
      names = "--spark",
      description = "Prints the jars that spark-submit needs instead, for any target.")
  private boolean spark;

  @Override
  public Integer call() {
    boolean onGpu = CompileOptions.defaults().withTarget(target).target() instanceof Device.Cuda;
    // The launcher sets these, since only the build knows which jars belong to the runtime.
    String kind = spark ? "spark" : onGpu ? "cuda" : "runtime";
    String classpath = System.getProperty("ingot." + kind + ".classpath");
    if (classpath == null) {
      throw new IngotException("the runtime's class path is known only through the ingot launcher");
    }
    out().println(classpath);
    return Main.SUCCESS;
  }
}
