package dev.ingot.cli;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.ir.graph.Device;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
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

  @Option(
      names = "--platform",
      paramLabel = "NAME",
      split = ",",
      description =
          "Where the jar will run, by default here: all, or any of linux-x86_64, linux-arm64, macosx-x86_64, macosx-arm64 and windows-x86_64.")
  private List<String> platforms = new ArrayList<>();

  @Override
  public Integer call() {
    boolean onGpu = CompileOptions.defaults().withTarget(target).target() instanceof Device.Cuda;
    // The launcher sets these, since only the build knows which jars belong to the runtime.
    String kind = spark ? "spark" : onGpu ? "cuda" : "runtime";
    String classpath = System.getProperty("ingot." + kind + ".classpath");
    if (classpath == null) {
      throw new IngotException(
          "this class path is known only through the ingot launcher, with the optional part that it needs");
    }
    PlatformJars jars = new PlatformJars(classpath);
    List<File> chosen = platforms.isEmpty() ? jars.forHost() : jars.forPlatforms(platforms);
    out()
        .println(
            chosen.stream().map(File::getPath).collect(Collectors.joining(File.pathSeparator)));
    return ExitStatus.SUCCESS;
  }
}
