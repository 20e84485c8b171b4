package dev.ingot.ignite.storage;

import dev.ingot.ignite.protocol.Backoff;
import dev.ingot.ignite.storage.CellOperation.Edit;
import dev.ingot.runtime.table.Message;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;

/**
 * The messages of one type for one worker. Its cell has the number of those that were taken, then
 * the sender, the length and the body of each that waits.
 */
final class Mailbox {
  private static final int FIRST = Long.BYTES;
  private static final int HEADER = 2 * Integer.BYTES;

  private final Connection connection;
  private final String type;
  private final String key;

  Mailbox(Connection connection, int worker, String type) {
    this.connection = connection;
    this.type = type;
    this.key = "mail/" + worker + "/" + type;
  }

  void post(Message message) {
    connection.apply(key, CellOperation.POST, message.sender(), message.body());
  }

  static Edit onPost(Object[] arguments) {
    byte[] body = (byte[]) arguments[1];
    return Edit.of(
        (key, cell) -> {
          byte[] queue = Objects.requireNonNullElse(cell.value(), new byte[FIRST]);
          ByteBuffer longer = ByteBuffer.allocate(queue.length + HEADER + body.length);
          longer.put(queue).putInt((Integer) arguments[0]).putInt(body.length).put(body);
          cell.set(longer.array());
        });
  }

  /** A message is read first and then removed by its number, so that a retry cannot lose it. */
  Optional<Message> take(Backoff backoff) throws InterruptedException {
    while (true) {
      byte[] queue = connection.valueOf(key);
      if (queue != null && queue.length > FIRST) {
        ByteBuffer in = ByteBuffer.wrap(queue);
        if (Objects.equals(connection.apply(key, CellOperation.TAKE, in.getLong()), true)) {
          int sender = in.getInt();
          byte[] body = new byte[in.getInt()];
          in.get(body);
          return Optional.of(new Message(sender, type, body));
        }
      } else if (!backoff.pause()) {
        return Optional.empty();
      }
    }
  }

  static Edit onTake(Object[] arguments) {
    long number = (Long) arguments[0];
    return (key, cell) -> {
      byte[] queue = cell.value();
      if (queue == null || queue.length == FIRST || ByteBuffer.wrap(queue).getLong() != number) {
        return false;
      }
      int length = HEADER + ByteBuffer.wrap(queue).getInt(FIRST + Integer.BYTES);
      byte[] rest = Arrays.copyOfRange(queue, length, queue.length);
      ByteBuffer.wrap(rest).putLong(number + 1);
      cell.set(rest);
      return true;
    };
  }
}
