package dev.ingot.ir.op;

import static dev.ingot.tensor.ElementType.BOOL;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I64;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.tensor.ElementType;
import java.util.List;

/** The sets of element types that ops take. */
final class ElementTypes {
  static final List<ElementType> FLOAT = List.of(F32);
  static final List<ElementType> NUMBERS = List.of(F32, I64, I32, I8, U8);
  static final List<ElementType> ORDERED = List.of(F32, I64, I32, I8, U8, BOOL);
  static final List<ElementType> INDICES = List.of(I64, I32);
  static final List<ElementType> BYTES = List.of(I8, U8);
  static final List<ElementType> TRUTH = List.of(BOOL);

  private ElementTypes() {}
}
