package dev.ingot.compiler.onnx.importer;

import dev.ingot.tensor.IngotException;
import java.util.Optional;
import java.util.function.Function;

/**
 * Imports a model until what is assumed of its sizes has settled. Most models take one attempt. One
 * takes more if it fails in one of its {@link RankCases}, or if {@link Broadcasting} or {@link
 * SliceBounds} has learnt from it.
 */
public final class ImportAttempts {
  private static final int MAX_REFINEMENTS = 3;

  private ImportAttempts() {}

  /**
   * Returns the last import. If every case fails, even without {@link InvalidBranches}, throws the
   * fault of the one that got furthest with them.
   */
  public static Imported run(Function<Emitter, Imported> attempt) {
    Broadcasting broadcasting = new Broadcasting();
    SliceBounds sliceBounds = new SliceBounds();
    RankCases rankCases = new RankCases();
    InvalidBranches invalid = new InvalidBranches();
    IngotException fault = null;
    Optional<InvalidBranches.Fault> culprit = Optional.empty();
    boolean whole = true;
    int furthest = -1;
    int refinements = 0;
    while (true) {
      Emitter ir = new Emitter(broadcasting, sliceBounds, rankCases, invalid);
      try {
        Imported imported = attempt.apply(ir);
        boolean learnt = broadcasting.takeLearnt();
        learnt |= sliceBounds.takeLearnt();
        if (!learnt || ++refinements > MAX_REFINEMENTS) {
          return imported;
        }
      } catch (IngotException e) {
        Optional<InvalidBranches.Fault> branch = invalid.takeLatest();
        if (fault == null || ir.calls() > furthest) {
          fault = whole || fault == null ? e : fault;
          culprit = branch;
          furthest = ir.calls();
        }
        if (!rankCases.advance()) {
          if (culprit.isEmpty() || !invalid.leaveOut(culprit.get())) {
            throw fault;
          }
          rankCases = new RankCases();
          whole = false;
          furthest = -1;
        }
      }
    }
  }
}
