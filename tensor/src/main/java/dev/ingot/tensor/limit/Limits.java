package dev.ingot.tensor.limit;

/**
 * The most that Ingot accepts of anything that a file can ask for. Each is far above real use, and
 * is checked before the memory or the time is spent. {@code docs/limits.md} states them all.
 */
public final class Limits {
  /** Axes of a tensor. */
  public static final int RANK = 8;

  /** Elements of a tensor, which is the limit of a Java array. */
  public static final int ELEMENTS = Integer.MAX_VALUE - 8;

  /**
   * A pad of a convolution or a pooling. Nothing else bounds a window, since it must fit its input.
   */
  public static final int WINDOW_PAD = 1 << 20;

  /** Characters of one symbolic size, which repeated squaring would otherwise make endless. */
  public static final int SIZE_CHARACTERS = 2000;

  /** Nodes of a graph in the IR. One node of an ONNX model may stand for any number. */
  public static final int GRAPH_NODES = 400_000;

  /** Post-ops of one node. */
  public static final int POST_OPS = 256;

  /** Bytes of a graph, a rule file, a golden file or a tokenizer. */
  public static final int TEXT_BYTES = 64 << 20;

  /** Words and signs of a graph or a rule file. */
  public static final int TEXT_TOKENS = 4_000_000;

  /** Depth of brackets in a text, and of messages in an ONNX file. Parsers recurse on these. */
  public static final int NESTING = 100;

  /** Nodes of an ONNX model. A few functions that call each other can stand for billions. */
  public static final int ONNX_NODES = 200_000;

  /** Depth of functions and branches, which bounds every recursion over them. */
  public static final int ONNX_SCOPES = 32;

  /** Nodes and rounds that all branches and loops of a model add up to. */
  public static final int ONNX_UNROLLED = 50_000;

  /** Tensors in a sequence. */
  public static final int ONNX_SEQUENCE = 1024;

  /** The entries of a tree ensemble's table, beside 32 for each that its file states. */
  public static final int ONNX_TREE_ENTRIES = 1 << 22;

  /** Fields in one protobuf message, and numbers in one list that is not a tensor. */
  public static final int ONNX_FIELDS = 1 << 23;

  /** Bytes of a name, or of another string that is read. */
  public static final int ONNX_STRING_BYTES = 1 << 16;

  /** Bytes of all names, and of lists of numbers in functions and branches, once inlined. */
  public static final int ONNX_INLINED_BYTES = 1 << 26;

  /** Elements of a tensor that is read as a shape or an attribute. */
  public static final int ONNX_KNOWN_ELEMENTS = 1 << 16;

  /** Steps that one import spends on computing such tensors. */
  public static final int ONNX_KNOWN_STEPS = 1 << 28;

  /** Rules that a user adds. Each is compared with all before it. */
  public static final int RULES = 1000;

  /** Words and signs of one rule. Its readers and the matcher recurse on them. */
  public static final int RULE_TOKENS = 500;

  /** Terms of a product or a sum in a pattern, which are tried in every order. */
  public static final int RULE_TERMS = 6;

  /** Comparisons that one pattern needs at one node. */
  public static final int RULE_COMPARISONS = 200_000;

  /** Rewrites that one stage makes of any graph. */
  public static final int REWRITES = 2000;

  /** Further rewrites for each node of the graph. */
  public static final int REWRITES_PER_NODE = 32;

  /** Bytes that folding makes of the constants of any model. */
  public static final int FOLDED_BYTES = 256 << 20;

  /** Further bytes for each byte of weights that the model's files hold. */
  public static final int FOLDED_BYTES_PER_BYTE = 32;

  /** Steps that folding spends on any model. */
  public static final int FOLDING_STEPS = 1 << 30;

  /** Further steps for each byte of weights that the model's files hold. */
  public static final int FOLDING_STEPS_PER_BYTE = 512;

  /** Bytes of a {@code .npy} file. */
  public static final int NPY_BYTES = Integer.MAX_VALUE;

  /** Bytes of its header. */
  public static final int NPY_HEADER_BYTES = (1 << 16) - 1;

  /** Pixels of a picture in a file. */
  public static final int PICTURE_PIXELS = 1 << 26;

  /** Pixels along one of its sides. */
  public static final int PICTURE_SIDE = (1 << 16) - 1;

  private Limits() {}
}
