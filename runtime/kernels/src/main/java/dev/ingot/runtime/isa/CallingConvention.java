package dev.ingot.runtime.isa;

/** How C functions call each other. Only the entry into generated code depends on it. */
public enum CallingConvention {
  /** That of Linux and macOS: System V's on x86-64, and AAPCS64 on AArch64. */
  UNIX,
  WINDOWS
}
