package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.bytedeco.dnnl.dnnl_memory_desc;
import org.bytedeco.dnnl.global.dnnl;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.SizeTPointer;

/** Owns the native form of some descriptors, for the length of a call that reads them. */
final class NativeDescriptors implements AutoCloseable {
  private final List<dnnl_memory_desc> handles = new ArrayList<>();

  /** Copies a descriptor that oneDNN made into a value. */
  static Descriptor.Packed read(dnnl_memory_desc handle, long count) {
    try (NativeMemory cell = new NativeMemory(Long.BYTES)) {
      SizeTPointer length = new SizeTPointer(new Address(cell.span().address()));
      OneDnn.check(
          dnnl.dnnl_memory_desc_get_blob((byte[]) null, length, handle), "measure a layout");
      byte[] blob = new byte[(int) length.get()];
      OneDnn.check(dnnl.dnnl_memory_desc_get_blob(blob, length, handle), "read a layout");
      return new Descriptor.Packed(
          Base64.getEncoder().encodeToString(blob), dnnl.dnnl_memory_desc_get_size(handle), count);
    }
  }

  static int rank(dnnl_memory_desc handle) {
    try (NativeMemory cell = new NativeMemory(Integer.BYTES)) {
      Address rank = new Address(cell.span().address());
      OneDnn.check(
          dnnl.dnnl_memory_desc_query(handle, dnnl.dnnl_query_ndims_s32, rank), "read a rank");
      return new IntPointer(rank).get();
    }
  }

  dnnl_memory_desc of(Descriptor descriptor) {
    dnnl_memory_desc handle = new dnnl_memory_desc();
    int status = create(handle, descriptor);
    if (status != dnnl.dnnl_success) {
      OneDnn.check(status, "describe " + descriptor);
    }
    handles.add(handle);
    return handle;
  }

  @Override
  public void close() {
    handles.forEach(dnnl::dnnl_memory_desc_destroy);
    handles.clear();
  }

  private static int create(dnnl_memory_desc handle, Descriptor descriptor) {
    if (descriptor instanceof Descriptor.Packed packed) {
      return dnnl.dnnl_memory_desc_create_with_blob(
          handle, Base64.getDecoder().decode(packed.encoded()));
    }
    if (descriptor instanceof Descriptor.Any any) {
      return withTag(
          handle,
          any.bf16() ? dnnl.dnnl_bf16 : dataType(any.type()),
          any.shape(),
          dnnl.dnnl_format_tag_any);
    }
    if (descriptor instanceof Descriptor.Bf16 bf16) {
      return withLayout(handle, dnnl.dnnl_bf16, bf16.floats());
    }
    Layout layout = ((Descriptor.Exact) descriptor).layout();
    return withLayout(handle, dataType(layout.type()), layout);
  }

  private static int withLayout(dnnl_memory_desc handle, int type, Layout layout) {
    if (layout.isBlocked()) {
      return withTag(handle, type, layout.shape(), blockedTag(layout));
    }
    return dnnl.dnnl_memory_desc_create_with_strides(
        handle, layout.rank(), layout.shape().toArray(), type, layout.strides().toArray());
  }

  private static int withTag(dnnl_memory_desc handle, int type, Dims shape, int tag) {
    return dnnl.dnnl_memory_desc_create_with_tag(handle, shape.rank(), shape.toArray(), type, tag);
  }

  private static int blockedTag(Layout layout) {
    int[] byRank =
        switch (layout.block()) {
          case 4 -> new int[] {dnnl.dnnl_aBc4b, dnnl.dnnl_aBcd4b, dnnl.dnnl_aBcde4b};
          case 8 -> new int[] {dnnl.dnnl_aBc8b, dnnl.dnnl_aBcd8b, dnnl.dnnl_aBcde8b};
          case 16 -> new int[] {dnnl.dnnl_aBc16b, dnnl.dnnl_aBcd16b, dnnl.dnnl_aBcde16b};
          default -> throw new IllegalArgumentException("oneDNN has no tag for " + layout);
        };
    return byRank[layout.rank() - 3];
  }

  private static int dataType(ElementType type) {
    return switch (type) {
      case F32 -> dnnl.dnnl_f32;
      case I32 -> dnnl.dnnl_s32;
      case I8 -> dnnl.dnnl_s8;
      case U8, BOOL -> dnnl.dnnl_u8;
      default -> throw new IllegalArgumentException("oneDNN has no " + type);
    };
  }
}
