package dev.ingot.runtime.plan;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.offheap.ExecutableMemory;
import java.util.HashMap;
import java.util.Map;

/**
 * Holds the machine code of some JIT kernels. All holders in the process share the code of equal
 * JIT kernels, which is freed with the last of them.
 */
final class JitCodeCache implements AutoCloseable {
  private static final Map<Key, Shared> LOADED = new HashMap<>();

  private final Map<Key, Shared> held = new HashMap<>();

  private record Key(Isa isa, JitKernel jitKernel) {}

  private static final class Shared {
    final ExecutableMemory code;
    int holders;

    Shared(Key key) {
      code = new ExecutableMemory(key.jitKernel().assemble(key.isa()));
    }
  }

  /** Returns where a JIT kernel begins, generating it if nothing holds it yet. */
  long address(Isa isa, JitKernel jitKernel) {
    return held.computeIfAbsent(new Key(isa, jitKernel), JitCodeCache::acquire).code.address();
  }

  int count() {
    return held.size();
  }

  @Override
  public void close() {
    synchronized (LOADED) {
      held.forEach(
          (key, shared) -> {
            if (--shared.holders == 0) {
              LOADED.remove(key);
              shared.code.close();
            }
          });
    }
    held.clear();
  }

  private static Shared acquire(Key key) {
    synchronized (LOADED) {
      Shared shared = LOADED.computeIfAbsent(key, Shared::new);
      shared.holders++;
      return shared;
    }
  }
}
