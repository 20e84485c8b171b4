package dev.ingot.executor.score;

import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.feed.DataFile;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.work.Tally;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Scores one data file at a time. It is immutable, and is all that a cluster needs beside the
 * model.
 */
public final class FileScorer implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Is told of each batch that is done. It may throw, to cancel the file. */
  @FunctionalInterface
  public interface Observer {
    void done(long examples, long bytes);
  }

  private final Feed feed;
  private final Recipe recipe;
  private final String fingerprint;

  FileScorer(Feed feed, Recipe recipe, String fingerprint) {
    this.feed = feed;
    this.recipe = recipe;
    this.fingerprint = fingerprint;
  }

  /** Writes a part's receipt and then its results, so a kill leaves no result without one. */
  public Tally score(Model model, PartFile part, Observer observer) {
    try (Batches batches =
            Batches.open(feed, part.input(), recipe.batchSize(), recipe.onBadLine());
        ResultWriter writer = new ResultWriter(part, recipe)) {
      BatchScorer scorer = new BatchScorer(model, recipe, part.input(), writer);
      for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
        scorer.score(batch);
        observer.done(batch.size(), batch.bytes());
      }
      Tally tally = scorer.tally();
      new Receipt(fingerprint, batches.digest(), writer.finish(), tally).write(part.receipt());
      writer.commit();
      return tally;
    } catch (IOException e) {
      throw IngotException.writing(part.output(), e);
    }
  }

  /**
   * Returns the tally of a part whose results are whole, and are those of this job and this data.
   */
  Optional<Tally> finished(PartFile part) {
    return Receipt.read(part.receipt())
        .filter(receipt -> receipt.job().equals(fingerprint) && isCurrent(receipt, part))
        .map(Receipt::tally);
  }

  Feed feed() {
    return feed;
  }

  private boolean isCurrent(Receipt receipt, PartFile part) {
    List<Path> outputs =
        receipt.tally().setAside() > 0
            ? List.of(part.output(), part.setAside())
            : List.of(part.output());
    return outputs.stream().allMatch(Files::isRegularFile)
        && DataFile.digest(outputs).equals(receipt.outputs())
        && DataFile.digest(feed.files(part.input())).equals(receipt.inputs());
  }
}
