package dev.ingot.codegen.source;

import dev.ingot.tensor.IngotException;
import java.util.Set;
import javax.lang.model.SourceVersion;

/** The fully qualified name of a generated class, from which the names of its files follow. */
public record ModelName(String qualified) {
  /** A class outside any package could not be imported, so a default name has this one. */
  private static final String DEFAULT_PACKAGE = "models";

  private static final Set<String> NO_TYPE_NAMES =
      Set.of("var", "yield", "record", "sealed", "permits", "dev", "java");

  public ModelName {
    if (!SourceVersion.isName(qualified)
        || qualified.startsWith("java.")
        || qualified
            .codePoints()
            .anyMatch(point -> point == '$' || Character.isIdentifierIgnorable(point))
        || NO_TYPE_NAMES.contains(qualified.substring(qualified.lastIndexOf('.') + 1))) {
      throw new IngotException(
          "\"" + qualified + "\" cannot name a class; use a name such as com.example.Classifier");
    }
  }

  /**
   * Makes a name from a graph's: {@code mobilenet_v2} gives {@code models.MobilenetV2}. Callers
   * import the runtime's {@code Model}, so {@code model} gives {@code models.CompiledModel}.
   */
  public static ModelName forGraph(String graphName) {
    String words = Identifiers.camelCase(graphName.replaceAll("[^A-Za-z0-9]", " "), true);
    String name = words.matches("[A-Z].*") ? words : "Model" + words;
    return new ModelName(DEFAULT_PACKAGE + "." + (name.equals("Model") ? "CompiledModel" : name));
  }

  public String packageName() {
    return qualified.substring(0, Math.max(qualified.lastIndexOf('.'), 0));
  }

  public String simpleName() {
    return qualified.substring(qualified.lastIndexOf('.') + 1);
  }

  /** Returns the class's path in a jar, without an extension. */
  public String path() {
    return qualified.replace('.', '/');
  }
}
