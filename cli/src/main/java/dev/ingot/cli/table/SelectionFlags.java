package dev.ingot.cli.table;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.runtime.table.Selection;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The file of a save or a load, and what that covers. */
final class SelectionFlags {
  @Parameters(index = "0", paramLabel = "PATH", description = "A .tables file, or its folder.")
  private Path path;

  @Option(
      names = "--mode",
      paramLabel = "MODE",
      description = "0 or full, the default; 1 or delta; 2 or cache.")
  private String mode = "full";

  @Option(
      names = "--prefix",
      paramLabel = "P",
      description = "Names the file in the folder P.tables. By default, P is the mode's name.")
  private @Nullable String prefix;

  @Option(names = "--only", paramLabel = "TABLE", split = ",", description = "Only these tables.")
  private List<String> tables = new ArrayList<>();

  @Option(names = "--whitelist", paramLabel = "F", description = "Only the keys in this file.")
  private @Nullable Path whitelist;

  Path path() {
    return path;
  }

  Selection selection() {
    if (prefix != null && Checkpoint.isAt(path)) {
      throw new IngotException(path + ": is a checkpoint, but a prefix needs a folder");
    }
    Selection selection = Selection.all().withMode(mode()).withOnlyTables(tables);
    selection = prefix == null ? selection : selection.withPrefix(prefix);
    return whitelist == null ? selection : selection.withWhitelist(TableText.keys(whitelist));
  }

  private Selection.Mode mode() {
    return Arrays.stream(Selection.Mode.values())
        .filter(known -> List.of(known.toString(), "" + known.number()).contains(mode))
        .findFirst()
        .orElseThrow(
            () -> new IngotException("a mode is 0, 1, 2, full, delta or cache, but not " + mode));
  }
}
