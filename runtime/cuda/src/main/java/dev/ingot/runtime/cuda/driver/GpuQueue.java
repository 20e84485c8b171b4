package dev.ingot.runtime.cuda.driver;

import dev.ingot.runtime.gpu.Work;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import jcuda.driver.CUevent;
import jcuda.driver.CUgraph;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.CUstreamCaptureMode;
import jcuda.driver.CUstream_flags;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** Owns a CUDA stream. What is put in it runs in order, and is done only after {@link #await}. */
public final class GpuQueue implements AutoCloseable {
  private static final int MAX_CAPTURES = 20;

  private final CUstream stream = new CUstream();

  public GpuQueue() {
    Status.check(
        () -> JCudaDriver.cuStreamCreate(stream, CUstream_flags.CU_STREAM_NON_BLOCKING),
        "create a stream");
  }

  public void upload(Transfer transfer) {
    if (transfer.bytes > 0) {
      Status.check(
          JCudaDriver.cuMemcpyHtoDAsync(transfer.device, transfer.host, transfer.bytes, stream),
          "copy from the host");
    }
  }

  public void download(Transfer transfer) {
    if (transfer.bytes > 0) {
      Status.check(
          JCudaDriver.cuMemcpyDtoHAsync(transfer.host, transfer.device, transfer.bytes, stream),
          "copy to the host");
    }
  }

  /** Copies within the GPU. */
  public void copy(DeviceMemory from, long fromOffset, DeviceMemory to, long toOffset, long bytes) {
    if (bytes > 0) {
      Status.check(
          JCudaDriver.cuMemcpyDtoDAsync(to.at(toOffset), from.at(fromOffset), bytes, stream),
          "copy within its memory");
    }
  }

  public void clear(DeviceMemory memory, long bytes) {
    Status.check(
        JCudaDriver.cuMemsetD8Async(memory.at(0), (byte) 0, bytes, stream), "clear memory");
  }

  public void launch(KernelCall call) {
    Work.Grid grid = call.grid;
    int blocks = Math.toIntExact(grid.blocks());
    Status.check(
        JCudaDriver.cuLaunchKernel(
            call.function,
            blocks,
            grid.parts(),
            1,
            grid.threads(),
            1,
            1,
            grid.sharedBytes(),
            stream,
            call.parameters,
            null),
        "launch " + grid.kernel());
  }

  /**
   * Returns what {@code work} puts in this queue as a graph, instead of running it. Any library of
   * this process spoils a capture by waiting for the whole GPU, so the work may be run again.
   */
  public Replay capture(Runnable work) {
    for (int attempt = 1; ; attempt++) {
      Status.check(
          () ->
              JCudaDriver.cuStreamBeginCapture(
                  stream, CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL),
          "capture a graph");
      CUgraph graph = new CUgraph();
      RuntimeException failure = null;
      int code;
      try {
        work.run();
      } catch (RuntimeException thrown) {
        failure = thrown;
      } finally {
        code = Status.of(() -> JCudaDriver.cuStreamEndCapture(stream, graph));
      }
      if (code != CUresult.CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) {
        return instantiate(graph, code, failure);
      }
      if (attempt == MAX_CAPTURES) {
        throw new IngotException(
            "the GPU cannot capture a graph, as other code in this process keeps waiting for the whole GPU: let that wait for its own streams");
      }
    }
  }

  public void replay(Replay replay) {
    Status.check(JCudaDriver.cuGraphLaunch(replay.executable, stream), "launch a graph");
  }

  /**
   * Runs each piece of work, and returns the nanoseconds that the GPU took from one to the next.
   */
  public long[] time(List<Runnable> pieces) {
    List<CUevent> marks = new ArrayList<>();
    try {
      for (int i = 0; i <= pieces.size(); i++) {
        CUevent mark = new CUevent();
        Status.check(JCudaDriver.cuEventCreate(mark, 0), "create an event");
        marks.add(mark);
      }
      mark(marks.get(0));
      for (int i = 0; i < pieces.size(); i++) {
        pieces.get(i).run();
        mark(marks.get(i + 1));
      }
      await();
      return IntStream.range(0, pieces.size())
          .mapToLong(i -> nanos(marks.get(i), marks.get(i + 1)))
          .toArray();
    } finally {
      marks.forEach(JCudaDriver::cuEventDestroy);
    }
  }

  public void await() {
    Status.check(JCudaDriver.cuStreamSynchronize(stream), "finish its work");
  }

  /** Waits whatever the outcome, so that the memory of failed work can be freed. */
  public void drain() {
    Status.of(() -> JCudaDriver.cuStreamSynchronize(stream));
  }

  @Override
  public void close() {
    drain();
    Status.of(() -> JCudaDriver.cuStreamDestroy(stream));
  }

  /** Takes over a capture that ended with {@code code}, and whose work may have failed. */
  private static Replay instantiate(CUgraph graph, int code, @Nullable RuntimeException failure) {
    try {
      if (failure != null) {
        throw failure;
      }
      Status.check(code, "capture a graph");
      return new Replay(graph);
    } finally {
      if (code == CUresult.CUDA_SUCCESS) {
        JCudaDriver.cuGraphDestroy(graph);
      }
    }
  }

  private void mark(CUevent event) {
    Status.check(JCudaDriver.cuEventRecord(event, stream), "record an event");
  }

  private static long nanos(CUevent start, CUevent end) {
    float[] millis = new float[1];
    Status.check(JCudaDriver.cuEventElapsedTime(millis, start, end), "time its work");
    return Math.round(millis[0] * 1e6);
  }
}
