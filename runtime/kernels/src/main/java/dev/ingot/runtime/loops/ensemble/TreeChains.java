package dev.ingot.runtime.loops.ensemble;

import dev.ingot.ir.op.SplitTable;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.tensor.Tensor;
import java.util.List;

/**
 * Packs decision trees for a kernel that walks them without branching. Its operands are the splits,
 * the roots, the thresholds and the leaves of a {@code tree_ensemble}.
 *
 * <p>Trees are linked into <em>chains</em>: the edge to a leaf carries that leaf's value, and leads
 * to the root of the chain's next tree. Every other edge carries zero. So each step is alike, and a
 * shallow leaf costs only its own depth. All chains end in one last node, which leads to itself. A
 * <em>bundle</em> is {@link #CHAINS} chains of one group, which are walked side by side.
 *
 * <p>The result has a header for each bundle, the nodes, and the leaves if they are wider than one
 * float. A link is the distance in bytes from the start of its header, or from its node plus its
 * edge's offset. Features and thresholds are compared as unsigned integers, their <em>keys</em>.
 *
 * @param trees how many each group has
 */
public record TreeChains(int features, int groups, int trees, int splits, int leaves, int width)
    implements Loop {
  /** Enough to hide the latency of a step, whose loads depend on each other. */
  public static final int CHAINS = 8;

  /** In a header, after a link for each chain: the offset of its group in a row of the result. */
  public static final int COLUMN = CHAINS * Integer.BYTES;

  /** In a header: zero in the first bundle of a group. */
  public static final int CONTINUES = COLUMN + Integer.BYTES;

  public static final int HEADER_BYTES = CONTINUES + Integer.BYTES;

  /** In a node: the offset of its feature in a row of keys. */
  public static final int KEY = 0;

  /** In a node: the largest key that takes the low edge. */
  public static final int THRESHOLD = 4;

  /** In a node: the low edge's link to the next node. */
  public static final int NEXT = 8;

  /** In a node: the low edge's float, or its link to several. */
  public static final int VALUE = 12;

  /** How far the high edge's two fields lie behind the low edge's. */
  public static final int HIGH_EDGE = 8;

  private static final int NODE_BYTES = 24;

  /** The widest vector, in keys. */
  private static final int KEY_ALIGNMENT = 16;

  /** A bundle should stay in a core's cache while many rows pass through it. */
  private static final int BUNDLE_BYTES = 256 << 10;

  /**
   * Returns the bytes of one row's keys. NaN is the least key, and in a second copy the greatest.
   */
  public long keyRowBytes() {
    return 2L * Integer.BYTES * KEY_ALIGNMENT * ((features - 1) / KEY_ALIGNMENT + 1);
  }

  public int bundles() {
    return groups * bundlesInGroup();
  }

  /** Returns the offset of the node in which all chains end. */
  public long end() {
    return node(splits);
  }

  public long bytes() {
    return leaf(width == 1 ? -1 : leaves);
  }

  private int bundlesInGroup() {
    long wanted = (long) splits * NODE_BYTES / groups / BUNDLE_BYTES + 1;
    return (int) Math.min(wanted, Math.max(trees / CHAINS, 1));
  }

  private long node(int split) {
    return (long) bundles() * HEADER_BYTES + (long) split * NODE_BYTES;
  }

  /** Leaf -1 is a row of zeros. */
  private long leaf(int index) {
    return end() + NODE_BYTES + (index + 1L) * width * Float.BYTES;
  }

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    return () -> result.copyFrom(new Packer(this, operands).pack());
  }

  /** Returns the key of a threshold. NaN gets one that is under every number's. */
  private static int key(float threshold) {
    int bits = Float.floatToRawIntBits(threshold);
    return Float.isNaN(threshold) ? 0 : threshold < 0 ? ~bits : bits | Integer.MIN_VALUE;
  }

  private static final class Packer {
    private final TreeChains layout;
    private final SplitTable table;
    private final float[] thresholds;
    private final float[] leaves;
    private final int[] words;

    Packer(TreeChains layout, List<Elements> operands) {
      this.layout = layout;
      table =
          SplitTable.check(
              operands.get(1).toTensor(),
              operands.get(0).toTensor(),
              layout.features,
              layout.leaves);
      thresholds = operands.get(2).toTensor().toFloatArray();
      leaves = operands.get(3).toTensor().toFloatArray();
      words = new int[(int) (layout.bytes() / Integer.BYTES)];
    }

    Tensor pack() {
      for (int bundle = 0; bundle < layout.bundles(); bundle++) {
        packBundle(bundle);
      }
      put(layout.end() + THRESHOLD, -1);
      packEdge(layout.end(), layout.end(), -1);
      for (int i = 0; layout.width > 1 && i < leaves.length; i++) {
        put(layout.leaf(0) + (long) i * Float.BYTES, Float.floatToRawIntBits(leaves[i]));
      }
      return Tensor.of(words, words.length);
    }

    /** Deals the trees out in turn, since neighbours are alike and chains should end together. */
    private void packBundle(int bundle) {
      int parts = layout.bundlesInGroup();
      int group = bundle / parts;
      long part = bundle % parts;
      int first = group * layout.trees + (int) (layout.trees * part / parts);
      int end = group * layout.trees + (int) (layout.trees * (part + 1) / parts);
      long header = (long) bundle * HEADER_BYTES;
      for (int chain = 0; chain < CHAINS; chain++) {
        put(header + (long) chain * Integer.BYTES, root(first + chain, end) - header);
      }
      put(header + COLUMN, (long) group * layout.width * Float.BYTES);
      put(header + CONTINUES, part);
      for (int tree = first; tree < end; tree++) {
        for (int split = table.root(tree); split < table.end(tree); split++) {
          packSplit(split, root(tree + CHAINS, end));
        }
      }
    }

    private long root(int tree, int end) {
      return tree < end ? layout.node(table.root(tree)) : layout.end();
    }

    private void packSplit(int split, long nextTree) {
      long node = layout.node(split);
      long copy = table.missingIsLow(split) ? 0 : layout.keyRowBytes() / 2;
      put(node + KEY, copy + (long) table.feature(split) * Integer.BYTES);
      put(node + THRESHOLD, key(thresholds[split]));
      for (int edge = 0; edge <= HIGH_EDGE; edge += HIGH_EDGE) {
        int child = table.child(split, edge == 0);
        if (child < 0) {
          packEdge(node + edge, nextTree, SplitTable.leaf(child));
        } else {
          packEdge(node + edge, layout.node(child), -1);
        }
      }
    }

    private void packEdge(long from, long to, int leaf) {
      put(from + NEXT, to - from);
      if (layout.width > 1) {
        put(from + VALUE, layout.leaf(leaf) - from);
      } else if (leaf >= 0) {
        put(from + VALUE, Float.floatToRawIntBits(leaves[leaf]));
      }
    }

    private void put(long offset, long word) {
      words[(int) (offset / Integer.BYTES)] = (int) word;
    }
  }
}
