package dev.ingot.runtime.plan;

import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.schedule.JitWork;
import java.util.function.ToLongFunction;

/** Work whose tasks have been encoded ahead of time. */
public interface TiledWork extends JitWork {
  /** Returns its tables, and asks {@code code} where each of their JIT kernels begins. */
  Relocatable link(ToLongFunction<JitKernel> code);
}
