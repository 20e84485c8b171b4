package dev.ingot.desugar;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Handle;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Gives each lambda and method reference a {@link LambdaClass}, except serializable ones. */
final class Lambdas {
  /** A lambda's class is named by its owner, this, and a number. */
  static final String INFIX = "$$Lambda";

  private static final String BOOTSTRAP_CLASS = "java/lang/invoke/LambdaMetafactory";
  private static final String BODY_PREFIX = "lambda$";

  private Lambdas() {}

  /** Rewrites the call sites of {@code owner}, and returns the classes that they now use. */
  static List<ClassNode> desugar(ClassNode owner) {
    List<ClassNode> classes = new ArrayList<>();
    Map<String, String> renamed = new HashMap<>();
    for (MethodNode method : owner.methods) {
      for (AbstractInsnNode instruction : method.instructions.toArray()) {
        if (instruction instanceof InvokeDynamicInsnNode site
            && site.bsm.getOwner().equals(BOOTSTRAP_CLASS)
            && site.bsm.getName().equals("metafactory")) {
          Handle target = (Handle) site.bsmArgs[1];
          if (target.getName().startsWith(BODY_PREFIX)) {
            Handle body = asPlainMethod(target);
            renamed.put(target.getName(), body.getName());
            target = body;
          }
          LambdaClass lambda = new LambdaClass(owner.name + INFIX + classes.size(), site, target);
          classes.add(lambda.generate(owner.version));
          method.instructions.set(site, lambda.factoryCall());
        }
      }
    }
    owner.methods.forEach(method -> method.name = renamed.getOrDefault(method.name, method.name));
    return classes;
  }

  /**
   * Renames {@code lambda$run$0} to {@code run$0$lambda}. Tools such as ArchUnit would look for an
   * {@code invokedynamic} that names the former, and overlook its code when they find none.
   */
  private static Handle asPlainMethod(Handle body) {
    return new Handle(
        body.getTag(),
        body.getOwner(),
        body.getName().substring(BODY_PREFIX.length()) + "$lambda",
        body.getDesc(),
        body.isInterface());
  }
}
