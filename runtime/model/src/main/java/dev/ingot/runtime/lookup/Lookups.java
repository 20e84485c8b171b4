package dev.ingot.runtime.lookup;

import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.runtime.weights.Resources;
import java.io.BufferedInputStream;
import java.util.List;
import org.jetbrains.annotations.ApiStatus;

/**
 * What a model does with tables, as generated code states it.
 *
 * @param rowsResource a resource with saved tables, relative to the model's class, or else empty
 * @param bags the plan's inputs that follow the model's own
 */
@UsedByGeneratedCode
public record Lookups(String rowsResource, List<Bag> bags, List<BagPush> pushes) {
  public Lookups {
    bags = List.copyOf(bags);
    pushes = List.copyOf(pushes);
  }

  /** Returns a new embedded store with the rows that were compiled into {@code model}, if any. */
  @ApiStatus.Internal
  public TableStore embed(Class<?> model) {
    TableStore store = TableStore.embedded();
    if (rowsResource.isEmpty()) {
      return store;
    }
    String place = Resources.place(model, rowsResource);
    try {
      Resources.read(
          model,
          rowsResource,
          in -> store.read(new BufferedInputStream(in), place, Selection.all()));
      return store;
    } catch (RuntimeException | Error failure) {
      store.close();
      throw failure;
    }
  }
}
