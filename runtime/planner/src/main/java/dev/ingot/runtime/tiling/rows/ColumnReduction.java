package dev.ingot.runtime.tiling.rows;

import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.tiling.EpilogueWork;
import java.util.List;

/** Work that reduces the middle axis of a source, with vectors across its adjacent columns. */
sealed interface ColumnReduction extends EpilogueWork permits ArgMaxWork, ColumnWork {
  /** Returns the operand {@code [outer, rows, columns]}. */
  StepOperand source();

  @Override
  default String algorithm() {
    return "columns";
  }

  @Override
  default List<StepOperand> inputs() {
    return List.of(source());
  }

  @Override
  default long cycles() {
    return 4 * processor().isa().vectors(source().count());
  }
}
