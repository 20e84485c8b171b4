package dev.ingot.contracts.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * Compiles {@code java} blocks. A block holds statements, or members if it starts with an
 * annotation or a modifier, and may start with its package and imports. The resource {@code
 * snippet.txt} surrounds it, and has the imports and the variables that a reader is left to supply.
 */
final class Snippets implements AutoCloseable {
  private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
  private final StandardJavaFileManager files = javac.getStandardFileManager(null, null, UTF_8);
  private final String template = resource("snippet.txt");
  private final Path folder;

  /** Compiles the models whose classes the snippets use into {@code folder}. */
  Snippets(Checkout checkout, Path folder) throws IOException {
    this.folder = folder;
    checkout.reset();
    List<Path> classPath = new ArrayList<>();
    classPath.add(generate(checkout, "Net", Path.of("samples/convnet.ir")));
    classPath.add(
        generate(checkout, "MiniLm", checkout.write("encoder.ir", resource("encoder.ir"))));
    classPath.add(generate(checkout, "Smol", checkout.write("decoder.ir", resource("decoder.ir"))));
    classPath.add(generate(checkout, "Churn", checkout.write("churn.ir", resource("churn.ir"))));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      classPath.add(Path.of(entry));
    }
    files.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath);
  }

  private Path generate(Checkout checkout, String name, Path graph) throws IOException {
    String jar = folder.resolve(name + ".jar").toString();
    checkout.ingot("compile", graph.toString(), "-o", jar, "--class", "com.example." + name);
    return Path.of(jar);
  }

  void compile(FencedBlock block) throws IOException {
    String text = block.text().replaceFirst("^package com\\.example;\n+", "");
    String[] parts = text.split("(?m)^(?!import |$)", 2);
    String imports = parts.length > 1 && parts[0].startsWith("import ") ? parts[0] : "";
    String code = text.substring(imports.length());
    boolean members = code.matches("(?s)(@|public |static |private ).*");
    String source =
        template
            .replace("/* imports */", imports)
            .replace(members ? "/* members */" : "/* statements */", code);
    Path file = Files.writeString(folder.resolve("Snippet.java"), source);
    List<String> options = List.of("-proc:none", "-Xlint:deprecation,unchecked", "-Werror");
    StringWriter messages = new StringWriter();
    boolean compiled =
        javac.getTask(messages, files, null, options, null, files.getJavaFileObjects(file)).call();
    assertThat(compiled).withFailMessage("%s", messages).isTrue();
  }

  /** Runs the block that was compiled last, with the generated classes of {@code jar}. */
  void run(Path jar) throws Exception {
    URL[] path = {folder.toUri().toURL(), jar.toUri().toURL()};
    try (URLClassLoader loader = new URLClassLoader(path, getClass().getClassLoader())) {
      ((Callable<?>) loader.loadClass("Snippet").getConstructor().newInstance()).call();
    }
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = Snippets.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @Override
  public void close() throws IOException {
    files.close();
  }
}
