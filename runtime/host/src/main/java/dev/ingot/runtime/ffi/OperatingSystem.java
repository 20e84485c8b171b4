package dev.ingot.runtime.ffi;

/** The operating systems that Ingot tells apart. */
public enum OperatingSystem {
  LINUX,
  MACOS,
  WINDOWS,
  /** Another Unix, which gets no JIT kernels. */
  OTHER;

  public static final OperatingSystem CURRENT = named(System.getProperty("os.name", ""));

  public boolean isCurrent() {
    return this == CURRENT;
  }

  private static OperatingSystem named(String name) {
    if (name.startsWith("Linux")) {
      return LINUX;
    }
    if (name.startsWith("Mac") || name.startsWith("Darwin")) {
      return MACOS;
    }
    return name.startsWith("Windows") ? WINDOWS : OTHER;
  }
}
