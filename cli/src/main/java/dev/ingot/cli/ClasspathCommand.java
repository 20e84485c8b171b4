package dev.ingot.cli;

import dev.ingot.tensor.IngotException;
import picocli.CommandLine.Command;

@Command(
    name = "classpath",
    description =
        "Prints the class path that a compiled jar needs: the runtime and its dependencies.")
final class ClasspathCommand extends Subcommand {
  /** The launcher sets this, since only the build knows which jars belong to the runtime. */
  private static final String PROPERTY = "ingot.runtime.classpath";

  @Override
  public Integer call() {
    String classpath = System.getProperty(PROPERTY);
    if (classpath == null) {
      throw new IngotException("the runtime's class path is known only through the ingot launcher");
    }
    out().println(classpath);
    return Main.SUCCESS;
  }
}
