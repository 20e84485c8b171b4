package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.primitive.Offer;
import org.bytedeco.dnnl.dnnl_primitive;
import org.bytedeco.dnnl.global.dnnl;

/** Owns the code for an offer, which any number of {@link Invocation}s may share. */
public final class Primitive implements AutoCloseable {
  private final Offer offer;
  private final dnnl_primitive handle;

  public Primitive(Offer offer) {
    this.offer = offer;
    try (PrimitiveDescription description = new PrimitiveDescription(offer.request())) {
      this.handle = description.create();
    }
  }

  Offer offer() {
    return offer;
  }

  dnnl_primitive handle() {
    return handle;
  }

  @Override
  public void close() {
    dnnl.dnnl_primitive_destroy(handle);
    handle.setNull();
  }
}
