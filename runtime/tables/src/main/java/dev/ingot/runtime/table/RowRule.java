package dev.ingot.runtime.table;

import dev.ingot.runtime.table.row.Hashes;
import dev.ingot.runtime.table.row.RowView;
import java.util.Arrays;
import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.Nullable;

/**
 * What a table's settings do to one row. Every storage uses it, so all give the same bits.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class RowRule {
  /** The features that a pull with CVM puts before the weights. */
  public static final int CVM_FEATURES = 2;

  private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

  private final TableSpec.Sparse spec;
  private final int width;
  private final float learningRate;
  private final float initialG2sum;
  private final float initialRange;
  private final long seed;
  private final boolean scalesByBatchSize;
  private final boolean hasPadding;
  private final long padding;
  private final float nonclkCoeff;
  private final float clickCoeff;
  private final float embedxThreshold;
  private final float baseThreshold;
  private final float deltaThreshold;
  private final int deltaKeepDays;
  private final float decay;
  private final float deleteThreshold;
  private final int deleteAfterDays;
  private final boolean dumpsSlot;

  public RowRule(TableSpec.Sparse spec) {
    TableSettings settings = spec.settings();
    this.spec = spec;
    width = spec.width();
    learningRate = number(settings, TableSetting.LEARNING_RATE);
    initialG2sum = number(settings, TableSetting.INITIAL_G2SUM);
    initialRange = number(settings, TableSetting.INITIAL_RANGE);
    seed = Hashes.mix(Long.parseUnsignedLong(settings.text(TableSetting.SEED)) + GOLDEN_RATIO);
    scalesByBatchSize = Boolean.parseBoolean(settings.text(TableSetting.SCALE_BY_BATCH_SIZE));
    hasPadding = settings.changes().containsKey(TableSetting.PADDING_ID);
    padding = hasPadding ? Long.parseUnsignedLong(settings.text(TableSetting.PADDING_ID)) : 0;
    nonclkCoeff = number(settings, TableSetting.NONCLK_COEFF);
    clickCoeff = number(settings, TableSetting.CLICK_COEFF);
    embedxThreshold = number(settings, TableSetting.EMBEDX_THRESHOLD);
    baseThreshold = number(settings, TableSetting.BASE_THRESHOLD);
    deltaThreshold = number(settings, TableSetting.DELTA_THRESHOLD);
    deltaKeepDays = (int) number(settings, TableSetting.DELTA_KEEP_DAYS);
    decay = number(settings, TableSetting.SHOW_CLICK_DECAY_RATE);
    deleteThreshold = number(settings, TableSetting.DELETE_THRESHOLD);
    deleteAfterDays = (int) number(settings, TableSetting.DELETE_AFTER_UNSEEN_DAYS);
    dumpsSlot = Boolean.parseBoolean(settings.text(TableSetting.DUMP_SLOT));
  }

  public TableSpec.Sparse spec() {
    return spec;
  }

  public boolean isPadding(long key) {
    return hasPadding && key == padding;
  }

  /** Returns the number of floats that a pull gives for each key. */
  public int pulled(boolean cvm) {
    return cvm ? CVM_FEATURES + width : width;
  }

  /** Writes the floats for key number {@code index} of a pull, whose row may be absent. */
  public void pull(@Nullable RowView row, boolean cvm, float[] values, int index) {
    int at = index * pulled(cvm);
    if (row == null || (hasPadding && row.key() == padding)) {
      Arrays.fill(values, at, at + pulled(cvm), 0);
      return;
    }
    if (cvm) {
      double shows = StrictMath.log1p(row.show());
      values[at++] = (float) shows;
      values[at++] = (float) (StrictMath.log1p(row.click()) - shows);
    }
    row.copyWeights(values, at);
  }

  /** Makes {@code row} the new row of {@code key}. */
  public void create(RowView row, long key) {
    row.reset(key);
    row.setWeight(0, initialWeight(key, 0));
  }

  /** Applies key number {@code index} of a push. The push that admits a row trains all of it. */
  public void push(RowView row, Push push, int index) {
    float show = push.show(index);
    float click = push.click(index);
    row.setCounts(row.show() + show, row.click() + click);
    row.setDeltaScore(row.deltaScore() + score(show, click));
    row.setUnseenDays(0);
    if (dumpsSlot) {
      row.setSlot(push.slot(index));
    }
    if (!row.isAdmitted() && score(row) >= embedxThreshold) {
      row.admit();
      for (int i = 1; i < width; i++) {
        row.setWeight(i, initialWeight(row.key(), i));
      }
    }
    float scale = (scalesByBatchSize ? push.batchSize() : 1) / show;
    float rate = learningRate * (float) Math.sqrt(initialG2sum / (initialG2sum + row.g2sum()));
    int weights = row.weightCount();
    float squares = 0;
    for (int i = 0; i < weights; i++) {
      float gradient = scale * push.gradient(index, i);
      row.setWeight(i, row.weight(i) - rate * gradient);
      squares += gradient * gradient;
    }
    row.setG2sum(row.g2sum() + squares / weights);
  }

  /** Ages a row by a day, and tells whether it stays. */
  public boolean age(RowView row) {
    row.setCounts(row.show() * decay, row.click() * decay);
    row.setUnseenDays(row.unseenDays() + 1);
    return score(row) >= deleteThreshold && row.unseenDays() <= deleteAfterDays;
  }

  public boolean isInDelta(RowView row) {
    return score(row) >= baseThreshold
        && row.deltaScore() >= deltaThreshold
        && row.unseenDays() <= deltaKeepDays;
  }

  private float score(RowView row) {
    return score(row.show(), row.click());
  }

  private float score(float show, float click) {
    return nonclkCoeff * (show - click) + clickCoeff * click;
  }

  private float initialWeight(long key, int index) {
    long bits = Hashes.mix(Hashes.mix(key ^ seed) + (index + 1) * GOLDEN_RATIO);
    return (float) (bits >> 40) * 0x1p-23f * initialRange;
  }

  private static float number(TableSettings settings, TableSetting setting) {
    return (float) Double.parseDouble(settings.text(setting));
  }
}
