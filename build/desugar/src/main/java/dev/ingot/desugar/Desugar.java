package dev.ingot.desugar;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;

/**
 * Desugars the lambdas and records in a folder of classes, as Android's D8 does.
 *
 * <p>The JVM links each {@code invokedynamic} by generating classes, and a record's {@code equals}
 * and {@code hashCode} then run through method handles, which are slow until the JIT has compiled
 * them. A model's first call meets hundreds of these, all in the interpreter.
 */
public final class Desugar {
  private Desugar() {}

  /** Takes the folder of classes as its one argument. */
  public static void main(String[] args) throws IOException {
    rewrite(Path.of(args[0]));
  }

  /** Rewrites the classes in place. It writes nothing if they are desugared already. */
  static void rewrite(Path folder) throws IOException {
    Map<String, ClassNode> classes = read(folder);
    deleteStaleLambdas(folder, classes);
    Set<ClassNode> changed = new LinkedHashSet<>();
    for (ClassNode owner : classes.values()) {
      if (RecordMethods.desugar(owner)) {
        changed.add(owner);
      }
      ClassNode nestHost =
          Objects.requireNonNull(
              classes.get(Objects.requireNonNullElse(owner.nestHostClass, owner.name)));
      for (ClassNode lambda : Lambdas.desugar(owner)) {
        // As a nestmate, the new class may call the private method that has the lambda's body.
        lambda.visitNestHost(nestHost.name);
        nestHost.visitNestMember(lambda.name);
        changed.addAll(List.of(owner, nestHost, lambda));
      }
    }
    for (ClassNode node : changed) {
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
      node.accept(writer);
      Files.write(folder.resolve(node.name + ".class"), writer.toByteArray());
    }
  }

  /**
   * Deletes the lambda classes of sources that were compiled again or removed. Maven cleans up only
   * what javac wrote, and a new class does not list them as its nestmates.
   */
  private static void deleteStaleLambdas(Path folder, Map<String, ClassNode> classes)
      throws IOException {
    Set<String> nestmates = new HashSet<>();
    for (ClassNode host : classes.values()) {
      nestmates.addAll(Objects.requireNonNullElse(host.nestMembers, List.of()));
    }
    for (String name : List.copyOf(classes.keySet())) {
      if (name.contains(Lambdas.INFIX) && !nestmates.contains(name)) {
        classes.remove(name);
        Files.delete(folder.resolve(name + ".class"));
      }
    }
  }

  /** Returns the classes in the order of their names, so that the output is reproducible. */
  private static Map<String, ClassNode> read(Path folder) throws IOException {
    Map<String, ClassNode> classes = new TreeMap<>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
        ClassNode node = new ClassNode();
        new ClassReader(Files.readAllBytes(file)).accept(node, 0);
        classes.put(node.name, node);
      }
    }
    return classes;
  }
}
