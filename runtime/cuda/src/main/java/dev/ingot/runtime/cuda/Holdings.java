package dev.ingot.runtime.cuda;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/** Native handles that are freed together, the newest first. */
final class Holdings implements AutoCloseable {
  private final Deque<Runnable> releases = new ArrayDeque<>();

  /** Takes over {@code handle}, and returns it. */
  <T> T add(T handle, Consumer<T> release) {
    releases.push(() -> release.accept(handle));
    return handle;
  }

  /** Frees what has been added. More may be added afterwards. */
  @Override
  public void close() {
    while (!releases.isEmpty()) {
      releases.pop().run();
    }
  }
}
