package dev.ingot.desugar;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.GeneratorAdapter;
import org.objectweb.asm.commons.Method;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Writes out the implicit {@code equals} and {@code hashCode} of a record, as the JDK has them. */
final class RecordMethods {
  private static final String BOOTSTRAP_CLASS = "java/lang/runtime/ObjectMethods";
  private static final Type OBJECTS = Type.getType(Objects.class);

  private final Type record;

  /** The getter of each component's field. */
  private final List<Handle> fields;

  private final GeneratorAdapter code;

  private RecordMethods(InvokeDynamicInsnNode site, MethodNode method) {
    // The bootstrap's arguments are the class, the components' names, and a getter for each.
    record = (Type) site.bsmArgs[0];
    fields = Stream.of(site.bsmArgs).skip(2).map(Handle.class::cast).toList();
    method.instructions.clear();
    method.localVariables = null;
    code = new GeneratorAdapter(method, method.access, method.name, method.desc);
  }

  /** Tells whether {@code owner} had any such method. */
  static boolean desugar(ClassNode owner) {
    boolean changed = false;
    for (MethodNode method : owner.methods) {
      for (AbstractInsnNode instruction : method.instructions.toArray()) {
        if (instruction instanceof InvokeDynamicInsnNode site
            && site.bsm.getOwner().equals(BOOTSTRAP_CLASS)) {
          if (site.name.equals("equals")) {
            new RecordMethods(site, method).emitEquals();
            changed = true;
          } else if (site.name.equals("hashCode")) {
            new RecordMethods(site, method).emitHashCode();
            changed = true;
          }
        }
      }
    }
    return changed;
  }

  private void emitEquals() {
    Label equal = code.newLabel();
    Label unequal = code.newLabel();
    code.loadThis();
    code.loadArg(0);
    code.ifCmp(record, GeneratorAdapter.EQ, equal);
    code.loadArg(0);
    code.instanceOf(record);
    code.ifZCmp(GeneratorAdapter.EQ, unequal);
    for (Handle field : fields) {
      Type type = Type.getType(field.getDesc());
      code.loadThis();
      code.getField(record, field.getName(), type);
      code.loadArg(0);
      code.checkCast(record);
      code.getField(record, field.getName(), type);
      if (Primitives.includes(type)) {
        // Unlike ==, compare finds NaN equal to itself, and tells the two zeros apart.
        code.invokeStatic(Primitives.boxOf(type), method(Type.INT_TYPE, "compare", type, type));
        code.ifZCmp(GeneratorAdapter.NE, unequal);
      } else {
        code.invokeStatic(OBJECTS, Method.getMethod("boolean equals(Object, Object)"));
        code.ifZCmp(GeneratorAdapter.EQ, unequal);
      }
    }
    returnAt(equal, true);
    returnAt(unequal, false);
  }

  private void returnAt(Label label, boolean result) {
    code.mark(label);
    code.getDelegate().visitFrame(Opcodes.F_SAME, 0, null, 0, null);
    code.push(result);
    code.returnValue();
  }

  private void emitHashCode() {
    code.push(0);
    for (Handle field : fields) {
      Type type = Type.getType(field.getDesc());
      code.push(31);
      code.math(GeneratorAdapter.MUL, Type.INT_TYPE);
      code.loadThis();
      code.getField(record, field.getName(), type);
      if (Primitives.includes(type)) {
        code.invokeStatic(Primitives.boxOf(type), method(Type.INT_TYPE, "hashCode", type));
      } else {
        code.invokeStatic(OBJECTS, Method.getMethod("int hashCode(Object)"));
      }
      code.math(GeneratorAdapter.ADD, Type.INT_TYPE);
    }
    code.returnValue();
  }

  private static Method method(Type result, String name, Type... parameters) {
    return new Method(name, result, parameters);
  }
}
