package dev.ingot.ir.op;

/** A property that several ops share. Rules speak of traits, so one rule serves them all. */
public enum Trait {
  /** A pointwise function of one operand. */
  UNARY,
  /** Pointwise arithmetic on two operands that broadcast. The result has their element type. */
  BINARY,
  /** Heavy enough to be worth taking post-ops. */
  KERNEL,
  /** Normalises each row of its first operand. */
  NORM,
  /** Takes {@code (x, w, b?)}, and each output channel is linear in its weights plus its bias. */
  WEIGHTED,
  /** Can read its first operand through the transposition that {@code x_perm} gives. */
  STRIDED,
  /** May follow {@code |>}. */
  POST_OP,
  /** Its two operands may be swapped. */
  COMMUTATIVE,
  /** A nest of it may be regrouped. */
  ASSOCIATIVE,
  /** Names its operand's elements anew and computes nothing. */
  VIEW,
  /** Each element of the result is a copy of an element of the first operand. */
  MOVEMENT,
  /** May read a table and rows of varying length. */
  TABLE
}
