package dev.ingot.runtime.schedule;

import java.util.List;

/** Takes the memory of one step to that of another. Each list is a {@link Step#storages}. */
public record Relocation(List<Storage> from, List<Storage> to) {
  /** Returns what stands for one of {@link #from}, or for {@link Scratch}, in the other step. */
  public Storage apply(Storage storage) {
    return storage instanceof Scratch ? storage : to.get(position(from, storage));
  }

  StepOperand apply(StepOperand operand) {
    return new StepOperand(apply(operand.storage()), operand.layout());
  }

  @SuppressWarnings("ReferenceEquality") // Constants are deep records, which are slow to compare.
  static int position(List<Storage> storages, Storage storage) {
    int position = 0;
    while (storages.get(position) != storage) {
      position++;
    }
    return position;
  }
}
