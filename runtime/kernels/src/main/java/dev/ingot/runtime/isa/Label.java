package dev.ingot.runtime.isa;

/** A position in the code, which may be jumped to before it is placed. */
public final class Label {
  static final int UNPLACED = -1;

  int position = UNPLACED;
}
