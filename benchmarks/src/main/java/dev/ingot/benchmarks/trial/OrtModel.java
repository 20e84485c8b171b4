package dev.ingot.benchmarks.trial;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxMap;
import ai.onnxruntime.OnnxSequence;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OnnxValue;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** An ONNX Runtime session, with all its optimisations. */
final class OrtModel implements Loaded {
  private final OrtEnvironment environment = OrtEnvironment.getEnvironment();
  private final OrtSession session;

  OrtModel(String file, Protocol protocol) throws OrtException {
    try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
      options.setOptimizationLevel(OrtSession.SessionOptions.OptLevel.ALL_OPT);
      options.setIntraOpNumThreads(protocol.threads().perCall());
      for (Map.Entry<String, Long> size : protocol.fixed().entrySet()) {
        options.setSymbolicDimensionValue(size.getKey(), size.getValue());
      }
      session = environment.createSession(file, options);
    }
  }

  /** The inputs move to native memory here, so that calls do not copy them. */
  @Override
  public PreparedCall prepare(Map<String, Tensor> inputs) throws OrtException {
    Map<String, OnnxTensor> feed = new HashMap<>();
    for (Map.Entry<String, Tensor> input : inputs.entrySet()) {
      feed.put(input.getKey(), toNative(input.getValue()));
    }
    return () -> run(feed);
  }

  private Map<String, Tensor> run(Map<String, OnnxTensor> feed) throws OrtException {
    Map<String, Tensor> outputs = new HashMap<>();
    try (OrtSession.Result result = session.run(feed)) {
      for (Map.Entry<String, OnnxValue> output : result) {
        outputs.put(
            output.getKey(),
            output.getValue() instanceof OnnxSequence maps
                ? toMatrix(maps)
                : toHeap(output.getKey(), (OnnxTensor) output.getValue()));
      }
    }
    return outputs;
  }

  private OnnxTensor toNative(Tensor tensor) throws OrtException {
    if (tensor.elementType() == ElementType.STRING) {
      return OnnxTensor.createTensor(environment, tensor.toStringArray(), tensor.shape());
    }
    ByteBuffer bytes =
        ByteBuffer.allocateDirect(Math.toIntExact(tensor.byteCount()))
            .order(ByteOrder.nativeOrder());
    tensor.copyTo(Tensor.wrap(tensor.elementType(), bytes, tensor.shape()));
    OnnxJavaType type =
        switch (tensor.elementType()) {
          case F32 -> OnnxJavaType.FLOAT;
          case I64, U64 -> OnnxJavaType.INT64;
          case F64 -> OnnxJavaType.DOUBLE;
          case F16 -> OnnxJavaType.FLOAT16;
          case BF16 -> OnnxJavaType.BFLOAT16;
          case I32, U32 -> OnnxJavaType.INT32;
          case I16, U16 -> OnnxJavaType.INT16;
          case STRING -> OnnxJavaType.STRING;
          case I8 -> OnnxJavaType.INT8;
          case U8 -> OnnxJavaType.UINT8;
          case BOOL -> OnnxJavaType.BOOL;
        };
    return OnnxTensor.createTensor(environment, bytes, tensor.shape(), type);
  }

  /** Returns a ZipMap's rows as Ingot does. Exporters list the classes in rising order. */
  private static Tensor toMatrix(OnnxSequence maps) throws OrtException {
    List<? extends OnnxValue> rows = maps.getValue();
    int width = rows.isEmpty() ? 0 : ((OnnxMap) rows.get(0)).size();
    float[] values = new float[rows.size() * width];
    int next = 0;
    for (OnnxValue row : rows) {
      try (row) {
        for (Object value : new TreeMap<Object, Object>(((OnnxMap) row).getValue()).values()) {
          values[next++] = (Float) value;
        }
      }
    }
    return Tensor.of(values, rows.size(), width);
  }

  /** ONNX Runtime gives strings as nested arrays. */
  private static Stream<Object> flatten(Object value) {
    return value instanceof Object[] items
        ? Stream.of(items).flatMap(OrtModel::flatten)
        : Stream.of(value);
  }

  /** Each of these buffers is a copy on the heap. */
  private static Tensor toHeap(String name, OnnxTensor tensor) throws OrtException {
    long[] shape = tensor.getInfo().getShape();
    return switch (tensor.getInfo().type) {
      case FLOAT -> Tensor.of(tensor.getFloatBuffer().array(), shape);
      case DOUBLE -> Tensor.of(tensor.getDoubleBuffer().array(), shape);
      case FLOAT16 ->
          Tensor.wrap(
              ElementType.F16, tensor.getByteBuffer().order(ByteOrder.nativeOrder()), shape);
      case INT64 -> Tensor.of(tensor.getLongBuffer().array(), shape);
      case INT32 -> Tensor.of(tensor.getIntBuffer().array(), shape);
      case INT8 -> Tensor.wrap(ElementType.I8, tensor.getByteBuffer(), shape);
      case UINT8 -> Tensor.wrap(ElementType.U8, tensor.getByteBuffer(), shape);
      case BOOL -> Tensor.wrap(ElementType.BOOL, tensor.getByteBuffer(), shape);
      case STRING -> Tensor.of(flatten(tensor.getValue()).toArray(String[]::new), shape);
      default ->
          throw new IngotException(
              "output " + name + ": cannot compare a tensor of " + tensor.getInfo().type);
    };
  }
}
