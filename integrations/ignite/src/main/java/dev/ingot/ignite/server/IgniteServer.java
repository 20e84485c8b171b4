package dev.ingot.ignite.server;

import dev.ingot.ignite.protocol.Backoff;
import dev.ingot.ignite.protocol.IgniteErrors;
import dev.ingot.ignite.protocol.RequestTask;
import dev.ingot.ignite.protocol.ServerReport;
import dev.ingot.ignite.quorum.Availability;
import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.NodeSettings;
import dev.ingot.runtime.table.ServerNode;
import dev.ingot.runtime.table.TableServer;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.ignite.Ignite;
import org.apache.ignite.IgniteException;
import org.apache.ignite.Ignition;
import org.apache.ignite.failure.AbstractFailureHandler;
import org.apache.ignite.failure.FailureContext;
import org.apache.ignite.internal.IgniteEx;
import org.apache.ignite.lifecycle.LifecycleEventType;
import org.apache.ignite.spi.metric.BooleanMetric;
import org.apache.ignite.spi.metric.LongMetric;
import org.apache.ignite.spi.metric.Metric;
import org.jspecify.annotations.Nullable;

/** One Ignite node, which keeps nothing on disk after it has stopped. */
public final class IgniteServer implements ServerNode {
  /** How long the worker that asks for a stop has to get its answer. */
  private static final long GRACE_MILLIS = 500;

  private final Endpoint address;
  private final Path workFolder;
  private final Ignite node;
  private final Membership membership;
  private final Dispatcher dispatcher;
  private volatile @Nullable Throwable failure;

  public IgniteServer(NodeSettings options, Network network) {
    address = options.address();
    workFolder = temporaryFolder();
    try {
      node =
          NodeLauncher.start(
              NodeConfiguration.of(options, network, workFolder)
                  .setFailureHandler(new StopOnFailure())
                  .setLifecycleBeans(this::onEvent));
    } catch (IgniteException e) {
      deleteWorkFolder();
      throw new IngotException(
          "cannot serve on %s and the next two ports: %s".formatted(address, IgniteErrors.root(e)),
          e);
    } catch (IngotException e) {
      deleteWorkFolder();
      throw e;
    }
    Capacity capacity = capacity();
    membership = new Membership(node, options, network.lease(), capacity);
    dispatcher = new Dispatcher(node, membership, capacity);
    takePart();
  }

  private Capacity capacity() {
    long maxBytes =
        node.configuration()
            .getDataStorageConfiguration()
            .getDefaultDataRegionConfiguration()
            .getMaxSize();
    LongMetric used =
        (LongMetric) metric("io.dataregion." + NodeConfiguration.REGION, "TotalUsedSize");
    return new Capacity(address.toString(), used, maxBytes);
  }

  private void takePart() {
    if (!node.cluster().nodes().stream().allMatch(Nodes::speaksThisProtocol)) {
      close();
      throw new IngotException(
          address + ": cannot join servers of another release. Save the tables and restart all");
    }
    RequestTask.install(node, dispatcher::reply);
    try {
      membership.start();
    } catch (InterruptedException e) {
      close();
      Thread.currentThread().interrupt();
      throw new IngotException(address + ": the server's start was interrupted", e);
    }
  }

  @Override
  public TableServer.Status status() {
    try {
      BooleanMetric balanced = (BooleanMetric) metric("cluster", "Rebalanced");
      int servers = node.cluster().forServers().nodes().size();
      ServerReport report = membership.report();
      Availability availability = report.availability();
      if (availability.equals(Membership.STOPPING)) {
        return new TableServer.Status(0, false);
      }
      return new TableServer.Status(
          report.view().size(),
          servers == report.view().size() && balanced.value() && membership.isProtected(),
          availability.is(Availability.State.REFUSING)
              ? Optional.of(availability.reason())
              : Optional.empty());
    } catch (IllegalStateException stopping) {
      return new TableServer.Status(0, false);
    }
  }

  private Metric metric(String registry, String name) {
    Metric metric = ((IgniteEx) node).context().metric().registry(registry).findMetric(name);
    return Objects.requireNonNull(metric, name);
  }

  @Override
  public boolean awaitStop(Duration timeout) throws InterruptedException {
    Backoff backoff = new Backoff(timeout);
    while (!isToStop()) {
      if (!backoff.pause()) {
        return false;
      }
    }
    Throwable cause = failure;
    if (cause != null) {
      throw new IngotException(
          "the server at " + address + " failed: " + IgniteErrors.root(cause), cause);
    }
    Thread.sleep(GRACE_MILLIS);
    return true;
  }

  private boolean isToStop() {
    try {
      return failure != null || dispatcher.isToStop();
    } catch (IllegalStateException stopping) {
      return true;
    }
  }

  @Override
  public void close() {
    Ignition.stop(node.name(), /* cancel= */ false);
  }

  private void onEvent(LifecycleEventType event) {
    // The field is unset if the node fails while it starts.
    if (event == LifecycleEventType.BEFORE_NODE_STOP && membership != null) {
      membership.close();
    }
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
