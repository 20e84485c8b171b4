package dev.ingot.runtime.lowering;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.ConstantStore;
import dev.ingot.runtime.schedule.OffloadedWeights;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/** Weights without a file, which read as normally distributed numbers. */
final class RandomWeights implements ConstantStore {
  @Override
  public StepOperand stored(String name, long offset, Layout layout) {
    return new StepOperand(new Constant.Stored(offset, layout.bytes()), layout);
  }

  @Override
  public StepOperand excerpt(String name, long offset, Layout elements) {
    throw new AssertionError("only offloaded weights are cut");
  }

  @Override
  public Tensor read(StepOperand constant) {
    Random random = new Random(1);
    Tensor elements = Tensor.zeros(constant.type(), constant.shape().toArray());
    for (int i = 0; i < elements.elementCount(); i++) {
      elements.setDouble(i, random.nextGaussian());
    }
    return elements;
  }

  @Override
  public long weightBytes() {
    return 0;
  }

  @Override
  public List<Descriptor.Packed> packings(StepOperand source) {
    return List.of();
  }

  @Override
  public Optional<OffloadedWeights> disk() {
    return Optional.empty();
  }
}
