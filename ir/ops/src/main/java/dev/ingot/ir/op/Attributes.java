package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** The attributes that ops of several families share. */
public final class Attributes {
  /** An axis of the first operand. Text may count from the end, and a node never does. */
  public static final Attribute<Integer> AXIS = Attribute.required("axis", Codec.INTEGER);

  /** Distinct axes of the first operand, which a node keeps sorted. */
  public static final Attribute<List<Integer>> AXES =
      Attribute.required("axes", Codec.listOf(Codec.INTEGER));

  public static final Attribute<List<Dim>> SHAPE =
      Attribute.required("shape", Codec.listOf(Codec.SIZE));
  public static final Attribute<Dim> SIZE = Attribute.required("size", Codec.SIZE);
  public static final Attribute<ElementType> TYPE =
      Attribute.required("type", Codec.choice(ElementType.class));

  public static final Attribute<List<Integer>> STRIDES =
      Attribute.perAxis("strides", Codec.INTEGER, 1);
  public static final Attribute<List<Integer>> DILATIONS =
      Attribute.perAxis("dilations", Codec.INTEGER, 1);

  /** What is added before each axis, and then what is added after each. */
  public static final Attribute<List<Dim>> PADS = Attribute.padding("pads");

  /** The first operand is read as if {@code transpose(x, perm=x_perm)} stood in its place. */
  public static final Attribute<List<Integer>> X_PERM = Attribute.permutation("x_perm");

  /** As {@link #X_PERM}, for the second operand. */
  public static final Attribute<List<Integer>> Y_PERM = Attribute.permutation("y_perm");

  /** As {@link #X_PERM}, for the third operand. */
  public static final Attribute<List<Integer>> Z_PERM = Attribute.permutation("z_perm");

  private Attributes() {}
}
