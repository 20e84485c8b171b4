package dev.ingot.runtime.dnnl;

import org.bytedeco.dnnl.dnnl_stream;
import org.bytedeco.dnnl.global.dnnl;

/** Owns what oneDNN calls a stream. On a processor, work that is put on it is done on return. */
public final class Queue implements AutoCloseable {
  private final dnnl_stream handle = new dnnl_stream();

  public Queue() {
    Library.check(
        dnnl.dnnl_stream_create(handle, Library.engine(), dnnl.dnnl_stream_default_flags),
        "create a stream");
  }

  dnnl_stream handle() {
    return handle;
  }

  @Override
  public void close() {
    dnnl.dnnl_stream_destroy(handle);
    handle.setNull();
  }
}
