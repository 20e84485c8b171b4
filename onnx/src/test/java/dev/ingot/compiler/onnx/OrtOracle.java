package dev.ingot.compiler.onnx;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxMap;
import ai.onnxruntime.OnnxSequence;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** ONNX Runtime with its optimisations off, as an outside opinion on what a model computes. */
public final class OrtOracle {
  private static final Map<ElementType, OnnxJavaType> TYPES =
      Map.of(
          ElementType.F32,
          OnnxJavaType.FLOAT,
          ElementType.F64,
          OnnxJavaType.DOUBLE,
          ElementType.F16,
          OnnxJavaType.FLOAT16,
          ElementType.STRING,
          OnnxJavaType.STRING,
          ElementType.I64,
          OnnxJavaType.INT64,
          ElementType.I32,
          OnnxJavaType.INT32,
          ElementType.I8,
          OnnxJavaType.INT8,
          ElementType.U8,
          OnnxJavaType.UINT8,
          ElementType.BOOL,
          OnnxJavaType.BOOL);

  private static final OrtEnvironment ENVIRONMENT = environment();

  private OrtOracle() {}

  /** Returns the outputs of a model by name, in order. */
  public static Map<String, Tensor> run(Path model, Map<String, Tensor> inputs) {
    Map<String, ai.onnxruntime.OnnxTensor> feeds = new HashMap<>();
    try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
      options.setOptimizationLevel(OrtSession.SessionOptions.OptLevel.NO_OPT);
      options.setIntraOpNumThreads(1);
      options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
      // Without this, processors that lack VNNI saturate sums of 8-bit products.
      options.addConfigEntry("session.x64quantprecision", "1");
      for (Map.Entry<String, Tensor> input : inputs.entrySet()) {
        feeds.put(input.getKey(), toOrt(input.getValue()));
      }
      try (OrtSession session = ENVIRONMENT.createSession(model.toString(), options);
          OrtSession.Result result = session.run(feeds)) {
        Map<String, Tensor> outputs = new LinkedHashMap<>();
        for (var output : result) {
          outputs.put(
              output.getKey(),
              output.getValue() instanceof OnnxSequence maps
                  ? matrix(maps)
                  : fromOrt((ai.onnxruntime.OnnxTensor) output.getValue()));
        }
        return outputs;
      }
    } catch (OrtException e) {
      throw new IllegalStateException("ONNX Runtime refuses " + model + ": " + e.getMessage(), e);
    } finally {
      feeds.values().forEach(ai.onnxruntime.OnnxTensor::close);
    }
  }

  private static OrtEnvironment environment() {
    OrtEnvironment environment =
        OrtEnvironment.getEnvironment(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
    try {
      environment.setTelemetry(false);
    } catch (OrtException e) {
      throw new IllegalStateException(e);
    }
    return environment;
  }

  private static ai.onnxruntime.OnnxTensor toOrt(Tensor tensor) throws OrtException {
    if (tensor.elementType() == ElementType.STRING) {
      return ai.onnxruntime.OnnxTensor.createTensor(
          ENVIRONMENT, tensor.toStringArray(), tensor.shape());
    }
    ByteBuffer bytes =
        ByteBuffer.allocateDirect((int) tensor.byteCount()).order(ByteOrder.nativeOrder());
    tensor.copyTo(Tensor.wrap(tensor.elementType(), bytes, tensor.shape()));
    return ai.onnxruntime.OnnxTensor.createTensor(
        ENVIRONMENT, bytes, tensor.shape(), TYPES.get(tensor.elementType()));
  }

  private static Tensor fromOrt(ai.onnxruntime.OnnxTensor tensor) throws OrtException {
    ElementType element =
        TYPES.keySet().stream()
            .filter(type -> TYPES.get(type) == tensor.getInfo().type)
            .findFirst()
            .orElseThrow();
    long[] shape = tensor.getInfo().getShape();
    if (element == ElementType.STRING) {
      return Tensor.of(flattened(tensor.getValue()).toArray(String[]::new), shape);
    }
    return Tensor.elementCount(shape) == 0
        ? Tensor.zeros(element, shape)
        : Tensor.wrap(element, tensor.getByteBuffer().order(ByteOrder.nativeOrder()), shape);
  }

  /** Returns a ZipMap's rows, whose classes must be in rising order. */
  private static Tensor matrix(OnnxSequence maps) throws OrtException {
    List<Object> values = new ArrayList<>();
    for (var row : maps.getValue()) {
      try (row) {
        values.addAll(new TreeMap<Object, Object>(((OnnxMap) row).getValue()).values());
      }
    }
    double[] all = values.stream().mapToDouble(value -> (Float) value).toArray();
    int rows = maps.getInfo().length;
    return Tensor.of(all, rows, all.length / rows).cast(ElementType.F32);
  }

  private static Stream<Object> flattened(Object value) {
    return value instanceof Object[] items
        ? Stream.of(items).flatMap(OrtOracle::flattened)
        : Stream.of(value);
  }
}
