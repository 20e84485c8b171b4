package dev.ingot.runtime.ffi;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Defines a copy of a class under another name, which hides no class from any other loader. */
final class RenamingLoader extends ClassLoader {
  private static final char UTF8_TAG = 1;

  private RenamingLoader(ClassLoader parent) {
    super(parent);
  }

  /** Copies a top-level class whose own type is in none of its signatures. */
  static Class<?> copy(Class<?> template, String name) throws IOException {
    String file = template.getSimpleName() + ".class";
    try (InputStream in = template.getResourceAsStream(file)) {
      if (in == null) {
        throw new IOException(file + " cannot be read");
      }
      // Nothing in a class file depends on the length of a constant.
      byte[] renamed =
          new String(in.readAllBytes(), StandardCharsets.ISO_8859_1)
              .replace(constant(template.getName()), constant(name))
              .getBytes(StandardCharsets.ISO_8859_1);
      return new RenamingLoader(template.getClassLoader())
          .defineClass(name, renamed, 0, renamed.length);
    }
  }

  /** Returns the entry of the constant pool for a short class name, one character for each byte. */
  private static String constant(String className) {
    char[] header = {UTF8_TAG, 0, (char) className.length()};
    return String.valueOf(header).concat(className.replace('.', '/'));
  }
}
