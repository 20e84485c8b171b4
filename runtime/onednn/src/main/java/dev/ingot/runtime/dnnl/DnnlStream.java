package dev.ingot.runtime.dnnl;

import org.bytedeco.dnnl.dnnl_stream;
import org.bytedeco.dnnl.global.dnnl;
import org.jspecify.annotations.Nullable;

/**
 * Owns what oneDNN calls a stream, from its first use. On a processor, work that is put on it is
 * done on return.
 */
public final class DnnlStream implements AutoCloseable {
  private @Nullable dnnl_stream handle;

  dnnl_stream handle() {
    if (handle == null) {
      dnnl_stream created = new dnnl_stream();
      OneDnn.check(
          dnnl.dnnl_stream_create(created, OneDnn.engine(), dnnl.dnnl_stream_default_flags),
          "create a stream");
      handle = created;
    }
    return handle;
  }

  @Override
  public void close() {
    if (handle != null) {
      dnnl.dnnl_stream_destroy(handle);
      handle = null;
    }
  }
}
