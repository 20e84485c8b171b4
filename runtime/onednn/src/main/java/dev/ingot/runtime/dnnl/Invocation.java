package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Fused;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.bytedeco.dnnl.dnnl_exec_arg_t;
import org.bytedeco.dnnl.dnnl_memory;
import org.bytedeco.dnnl.global.dnnl;

/** A primitive that is bound to addresses, so that running it is one native call. */
public final class Invocation implements Runnable, AutoCloseable {
  /** The size of {@code dnnl_exec_arg_t}: an int, padding and a pointer. */
  private static final int ENTRY_BYTES = 16;

  private final Primitive primitive;
  private final DnnlStream dnnlStream;
  private final List<dnnl_memory> memories = new ArrayList<>();
  private final NativeMemory table;
  private final dnnl_exec_arg_t entries;

  /**
   * Binds every argument of the primitive's request.
   *
   * @param postOpOperands the address for each post-op that has an operand, in their order
   */
  public Invocation(
      Primitive primitive,
      DnnlStream dnnlStream,
      Map<Role, Long> arguments,
      List<Long> postOpOperands,
      long scratchpad) {
    this.primitive = primitive;
    this.dnnlStream = dnnlStream;
    this.table = new NativeMemory((arguments.size() + postOpOperands.size() + 1L) * ENTRY_BYTES);
    this.entries = new dnnl_exec_arg_t(new Address(table.span().address()));
    Offer offer = primitive.offer();
    try (NativeDescriptors descriptors = new NativeDescriptors()) {
      offer
          .request()
          .arguments()
          .forEach(
              (role, asked) -> {
                Descriptor settled =
                    asked instanceof Descriptor.Any ? offer.packing().orElseThrow() : asked;
                bind(
                    Codes.of(role, offer.request().computation()),
                    descriptors,
                    settled,
                    Objects.requireNonNull(arguments.get(role)));
              });
      Iterator<Long> addresses = postOpOperands.iterator();
      List<Fused> postOps = Fused.flattened(offer.request().postOps());
      for (int i = 0; i < postOps.size(); i++) {
        if (postOps.get(i) instanceof Fused.Arithmetic postOp) {
          int code = (dnnl.DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE * (i + 1)) | dnnl.DNNL_ARG_SRC_1;
          bind(code, descriptors, postOp.operand(), addresses.next());
        }
      }
      if (offer.scratchpadBytes() > 0) {
        Layout bytes = Layout.rowMajor(ElementType.U8, Dims.of(offer.scratchpadBytes()));
        bind(dnnl.DNNL_ARG_SCRATCHPAD, descriptors, Descriptor.of(bytes), scratchpad);
      }
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
  }

  @Override
  public void run() {
    OneDnn.check(
        dnnl.dnnl_primitive_execute(
            primitive.handle(), dnnlStream.handle(), memories.size(), entries),
        "run a primitive");
  }

  @Override
  public void close() {
    memories.forEach(dnnl::dnnl_memory_destroy);
    memories.clear();
    table.close();
  }

  private void bind(int code, NativeDescriptors descriptors, Descriptor descriptor, long address) {
    dnnl_memory memory = new dnnl_memory();
    OneDnn.check(
        dnnl.dnnl_memory_create(
            memory, descriptors.of(descriptor), OneDnn.engine(), new Address(address)),
        "bind an argument");
    entries.position(memories.size()).arg(code).memory(memory).position(0);
    memories.add(memory);
  }
}
