package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** The sets of element types that ops take. None computes in a 16-bit float. */
final class ElementTypes {
  static final List<ElementType> FLOAT = List.of(ElementType.F32);
  static final List<ElementType> REALS = List.of(ElementType.F32, ElementType.F64);
  static final List<ElementType> INTEGERS =
      List.of(
          ElementType.I64,
          ElementType.I32,
          ElementType.I16,
          ElementType.I8,
          ElementType.U64,
          ElementType.U32,
          ElementType.U16,
          ElementType.U8);
  static final List<ElementType> NUMBERS = Lists.concat(REALS, INTEGERS);
  static final List<ElementType> ORDERED = Lists.concat(NUMBERS, List.of(ElementType.BOOL));
  static final List<ElementType> COMPARABLE = Lists.concat(ORDERED, List.of(ElementType.STRING));
  static final List<ElementType> INDICES = List.of(ElementType.I64, ElementType.I32);
  static final List<ElementType> BYTES = List.of(ElementType.I8, ElementType.U8);
  static final List<ElementType> TRUTH = List.of(ElementType.BOOL);

  private ElementTypes() {}
}
