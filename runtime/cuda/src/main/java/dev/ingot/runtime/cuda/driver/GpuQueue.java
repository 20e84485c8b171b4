package dev.ingot.runtime.cuda.driver;

import dev.ingot.runtime.gpu.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import jcuda.driver.CUevent;
import jcuda.driver.CUstream;
import jcuda.driver.CUstream_flags;
import jcuda.driver.JCudaDriver;

/** Owns a CUDA stream. What is put in it runs in order, and is done only after {@link #await}. */
public final class GpuQueue implements AutoCloseable {

  private final CUstream stream = new CUstream();

  public GpuQueue() {
    CudaStatus.check(
        () -> JCudaDriver.cuStreamCreate(stream, CUstream_flags.CU_STREAM_NON_BLOCKING),
        "create a stream");
  }

  public void upload(Transfer transfer) {
    if (transfer.bytes > 0) {
      CudaStatus.check(
          () ->
              JCudaDriver.cuMemcpyHtoDAsync(transfer.device, transfer.host, transfer.bytes, stream),
          "copy from the host");
    }
  }

  public void download(Transfer transfer) {
    if (transfer.bytes > 0) {
      CudaStatus.check(
          () ->
              JCudaDriver.cuMemcpyDtoHAsync(transfer.host, transfer.device, transfer.bytes, stream),
          "copy to the host");
    }
  }

  /** Copies within the GPU. */
  public void copy(DeviceMemory from, long fromOffset, DeviceMemory to, long toOffset, long bytes) {
    if (bytes > 0) {
      CudaStatus.check(
          () -> JCudaDriver.cuMemcpyDtoDAsync(to.at(toOffset), from.at(fromOffset), bytes, stream),
          "copy within its memory");
    }
  }

  public void clear(DeviceMemory memory, long bytes) {
    CudaStatus.check(
        () -> JCudaDriver.cuMemsetD8Async(memory.at(0), (byte) 0, bytes, stream), "clear memory");
  }

  public void launch(KernelCall call) {
    Work.Grid grid = call.grid;
    int blocks = Math.toIntExact(grid.blocks());
    CudaStatus.check(
        () ->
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
                call.parameters(),
                null),
        "launch " + grid.kernel());
  }

  public void launch(KernelGraph graph) {
    CudaStatus.check(() -> JCudaDriver.cuGraphLaunch(graph.executable, stream), "launch a graph");
  }

  /**
   * Runs each piece of work, and returns the nanoseconds that the GPU took from one to the next.
   */
  public long[] time(List<Runnable> pieces) {
    List<CUevent> marks = new ArrayList<>();
    try {
      for (int i = 0; i <= pieces.size(); i++) {
        CUevent mark = new CUevent();
        CudaStatus.check(() -> JCudaDriver.cuEventCreate(mark, 0), "create an event");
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
    CudaStatus.check(() -> JCudaDriver.cuStreamSynchronize(stream), "finish its work");
  }

  /** Waits whatever the outcome, so that the memory of failed work can be freed. */
  public void drain() {
    CudaStatus.of(() -> JCudaDriver.cuStreamSynchronize(stream));
  }

  @Override
  public void close() {
    drain();
    CudaStatus.of(() -> JCudaDriver.cuStreamDestroy(stream));
  }

  private void mark(CUevent event) {
    CudaStatus.check(() -> JCudaDriver.cuEventRecord(event, stream), "record an event");
  }

  private static long nanos(CUevent start, CUevent end) {
    float[] millis = new float[1];
    CudaStatus.check(() -> JCudaDriver.cuEventElapsedTime(millis, start, end), "time its work");
    return Math.round(millis[0] * 1e6);
  }
}
