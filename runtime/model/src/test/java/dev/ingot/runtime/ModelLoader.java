package dev.ingot.runtime;

import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.WeightFormat;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Loads a {@link ScriptedModel} whose weights are a URL, or else bytes that have none. */
final class ModelLoader extends ClassLoader {
  private final URL url;
  private final byte[] bytes;

  ModelLoader(URL url, byte[] bytes) {
    super(ModelLoader.class.getClassLoader());
    this.url = url;
    this.bytes = bytes;
  }

  /** Returns a weights file that holds {@code tensors} back to back, each aligned. */
  static byte[] weights(List<Tensor> tensors) {
    int total = (int) offset(tensors, tensors.size());
    ByteBuffer file = ByteBuffer.allocate(total).put(WeightFormat.header(total));
    for (int i = 0; i < tensors.size(); i++) {
      Tensor tensor = tensors.get(i);
      ByteBuffer slot = file.slice((int) offset(tensors, i), (int) tensor.byteCount());
      tensor.copyTo(
          Tensor.wrap(tensor.elementType(), slot.order(ByteOrder.LITTLE_ENDIAN), tensor.shape()));
    }
    return file.array();
  }

  static long offset(List<Tensor> tensors, int index) {
    return WeightFormat.HEADER_BYTES
        + tensors.stream()
            .limit(index)
            .mapToLong(tensor -> (tensor.byteCount() + 63) / 64 * 64)
            .sum();
  }

  Model load(
      int version,
      List<TensorSpec> inputs,
      int outputCount,
      LoadOptions options,
      Consumer<ProgramBuilder> body) {
    List<TensorSpec> outputs =
        IntStream.range(0, outputCount)
            .mapToObj(i -> TensorSpec.of("y" + i, ElementType.F32))
            .toList();
    Consumer<Recorder> recording = k -> body.accept(new ProgramBuilder(k));
    try {
      return (Model)
          modelClass()
              .getConstructors()[0]
              .newInstance(version, inputs, outputs, options, recording);
    } catch (InvocationTargetException wrapper) {
      throw (RuntimeException) wrapper.getCause();
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
  }

  Weights openWeights() {
    return Weights.open(modelClass(), "model.weights");
  }

  private Class<?> modelClass() {
    try (InputStream stream = ScriptedModel.class.getResourceAsStream("ScriptedModel.class")) {
      byte[] code = stream.readAllBytes();
      return defineClass(ScriptedModel.class.getName(), code, 0, code.length);
    } catch (IOException failure) {
      throw new AssertionError(failure);
    }
  }

  @Override
  public URL getResource(String name) {
    return name.endsWith(".weights") ? url : null;
  }

  @Override
  public InputStream getResourceAsStream(String name) {
    return name.endsWith(".weights") && url == null && bytes != null
        ? new ByteArrayInputStream(bytes)
        : super.getResourceAsStream(name);
  }
}
