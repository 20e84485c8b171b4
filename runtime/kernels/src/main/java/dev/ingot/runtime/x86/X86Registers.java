package dev.ingot.runtime.x86;

import dev.ingot.runtime.isa.Place.Register;

/** The general registers by their names on x86-64, in the order of their numbers. */
final class X86Registers {
  static final Register RAX = Register.R0;
  static final Register RCX = Register.R1;
  static final Register RDX = Register.R2;
  static final Register RBX = Register.R3;
  static final Register RSP = Register.SP;
  static final Register RBP = Register.R4;
  static final Register RSI = Register.R5;
  static final Register RDI = Register.R6;
  static final Register R8 = Register.R7;
  static final Register R9 = Register.R8;
  static final Register R10 = Register.R9;
  static final Register R11 = Register.R10;
  static final Register R12 = Register.R11;
  static final Register R13 = Register.R12;
  static final Register R14 = Register.R13;
  static final Register R15 = Register.R14;

  private static final int STACK_POINTER = 4;

  private X86Registers() {}

  @SuppressWarnings("EnumOrdinal") // A register's name is its number.
  static int number(Register register) {
    int index = register.ordinal();
    return register == RSP ? STACK_POINTER : index < STACK_POINTER ? index : index + 1;
  }
}
