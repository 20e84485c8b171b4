package dev.ingot.cli;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "compile", description = "Compiles a model into a jar with one typed class.")
final class CompileCommand extends Subcommand {
  @Mixin private ModelArgument model;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "X.jar",
      required = true,
      description = "The jar to write.")
  private Path jar;

  @Option(
      names = "--class",
      paramLabel = "a.b.Name",
      description = "The class to generate. By default it is named after the model.")
  private @Nullable String className;

  @Mixin private CompileFlags flags;

  @Override
  public Integer call() {
    if (!jar.toString().toLowerCase(Locale.ROOT).endsWith(".jar")) {
      throw new IngotException(jar + ": the file to write must end in .jar");
    }
    CompileOptions options =
        className == null ? flags.options() : flags.options().withClassName(className);
    Compilation compilation = ModelArgument.compile(model.read(), options, err());
    compilation.writeJar(jar);
    out().println("wrote " + jar + " with the class " + compilation.className());
    out().print(compilation.inspection().summary());
    return Main.SUCCESS;
  }
}
