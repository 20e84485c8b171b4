package dev.ingot.ignite;

import dev.ingot.runtime.table.TableServer;
import dev.ingot.runtime.table.storage.Endpoint;
import dev.ingot.runtime.table.storage.NodeSettings;
import dev.ingot.runtime.table.storage.ServerNode;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.ignite.Ignite;
import org.apache.ignite.IgniteException;
import org.apache.ignite.Ignition;
import org.apache.ignite.failure.AbstractFailureHandler;
import org.apache.ignite.failure.FailureContext;
import org.apache.ignite.internal.IgniteEx;
import org.apache.ignite.lifecycle.LifecycleEventType;
import org.apache.ignite.spi.metric.BooleanMetric;
import org.jspecify.annotations.Nullable;

/** One Ignite node, which keeps nothing on disk after it has stopped. */
final class IgniteServer implements ServerNode {
  /** What Ignite takes only from system properties. Above all, it must not call home. */
  private static final Map<String, String> PROPERTIES =
      Map.of(
          "IGNITE_UPDATE_NOTIFIER", "false",
          "IGNITE_NO_ASCII", "true",
          "IGNITE_QUIET", "false",
          "IGNITE_PERFORMANCE_SUGGESTIONS_DISABLED", "true",
          "IGNITE_MBEANS_DISABLED", "true");

  /** How long the worker that asks for a stop has to get its answer. */
  private static final long GRACE_MILLIS = 500;

  private final Endpoint address;
  private final Path workFolder;
  private final Ignite node;
  private volatile @Nullable Throwable failure;

  IgniteServer(NodeSettings options) {
    PROPERTIES.forEach(System::setProperty);
    address = options.address();
    workFolder = temporaryFolder();
    try {
      node =
          Ignition.start(
              NodeConfiguration.of(options, workFolder)
                  .setFailureHandler(new StopOnFailure())
                  .setLifecycleBeans(this::onEvent));
    } catch (IgniteException e) {
      deleteWorkFolder();
      throw new IngotException(
          "cannot serve on %s and the next two ports: %s".formatted(address, Causes.root(e)), e);
    } catch (IngotException e) {
      deleteWorkFolder();
      throw e;
    }
  }

  @Override
  public TableServer.Status status() {
    try {
      BooleanMetric balanced =
          ((IgniteEx) node).context().metric().registry("cluster").findMetric("Rebalanced");
      return new TableServer.Status(
          node.cluster().forServers().nodes().size(), balanced != null && balanced.value());
    } catch (IllegalStateException stopping) {
      return new TableServer.Status(0, false);
    }
  }

  @Override
  public boolean awaitStop(Duration timeout) throws InterruptedException {
    Patience patience = new Patience(timeout);
    while (!isToStop()) {
      if (!patience.pause()) {
        return false;
      }
    }
    Throwable cause = failure;
    if (cause != null) {
      throw new IngotException(
          "the server at " + address + " failed: " + Causes.root(cause), cause);
    }
    Thread.sleep(GRACE_MILLIS);
    return true;
  }

  private boolean isToStop() {
    try {
      return failure != null || node.cache(Caches.CONTROL).localPeek(Caches.STOP) != null;
    } catch (IllegalStateException stopping) {
      return true;
    }
  }

  @Override
  public void close() {
    Ignition.stop(node.name(), /* cancel= */ false);
  }

  private void onEvent(LifecycleEventType event) {
    if (event == LifecycleEventType.AFTER_NODE_STOP) {
      deleteWorkFolder();
    }
  }

  private static Path temporaryFolder() {
    try {
      return Files.createTempDirectory("ingot-server");
    } catch (IOException e) {
      throw IngotException.writing(Path.of(System.getProperty("java.io.tmpdir")), e);
    }
  }

  private void deleteWorkFolder() {
    try (Stream<Path> files = Files.walk(workFolder)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException e) {
      // It is gone already, or is left to the system with other temporary files.
    }
  }

  /** Ignite's own handler would end the whole process, and not say why. */
  private final class StopOnFailure extends AbstractFailureHandler {
    @Override
    protected boolean handle(Ignite ignite, FailureContext context) {
      failure = context.error();
      new Thread(() -> Ignition.stop(ignite.name(), /* cancel= */ true), "ingot-stop").start();
      return true;
    }
  }
}
