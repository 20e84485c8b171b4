package dev.ingot.cli.table;

import dev.ingot.runtime.table.Message;
import dev.ingot.runtime.table.TableStore;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The operations of {@code ingot table} that only servers have. */
final class TableSignals {
  private TableSignals() {}

  private abstract static class Mail extends TableOperation {
    @Parameters(index = "0", paramLabel = "WORKER", description = "The number of the receiver.")
    int worker;

    @Parameters(index = "1", paramLabel = "TYPE", description = "The type of the message.")
    String type;
  }

  @Command(name = "send", description = "Leaves a message for a worker.")
  static final class Send extends Mail {
    @Parameters(index = "2", paramLabel = "TEXT", description = "The message.")
    private String text;

    @Option(names = "--sender", paramLabel = "WORKER", description = "The sender. By default, -1.")
    private int sender = -1;

    @Override
    void run() {
      where.onServers("send", store -> store.send(worker, Message.of(sender, type, text)));
    }
  }

  @Command(
      name = "receive",
      description = "Prints the sender and the text of a worker's next message.")
  static final class Receive extends Mail {
    @Option(names = "--timeout", paramLabel = "S", description = "Seconds to wait. By default, 0.")
    private int seconds;

    @Override
    void run() {
      where.onServers(
          "receive",
          store ->
              store
                  .receive(worker, type, Duration.ofSeconds(seconds))
                  .ifPresent(message -> out().println(message.sender() + "\t" + message.text())));
    }
  }

  @Command(
      name = "promote",
      description =
          "Makes servers that are cut off go on without the others, which must have ended for good.")
  static final class Promote extends TableOperation {
    @Override
    void run() {
      where.onServers("promote", TableStore::promoteServers);
    }
  }

  @Command(name = "stop", description = "Stops all servers. What has not been saved is lost.")
  static final class Stop extends TableOperation {
    @Override
    void run() {
      where.onServers("stop", TableStore::stopServers);
    }
  }
}
