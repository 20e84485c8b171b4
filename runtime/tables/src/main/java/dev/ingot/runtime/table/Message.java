package dev.ingot.runtime.table;

import java.nio.charset.StandardCharsets;

/** What one worker sends to another. Its {@code type} decides which receiver gets it. */
public final class Message {
  private final int sender;
  private final String type;
  private final byte[] body;

  /** Makes a message from the worker of the number {@code sender}, with a copy of {@code body}. */
  public Message(int sender, String type, byte[] body) {
    this.sender = sender;
    this.type = type;
    this.body = body.clone();
  }

  /** Returns a message whose body is {@code text} in UTF-8. */
  public static Message of(int sender, String type, String text) {
    return new Message(sender, type, text.getBytes(StandardCharsets.UTF_8));
  }

  /** Returns the number of the worker that sent it. */
  public int sender() {
    return sender;
  }

  /** Returns the type, which a receiver asks for. */
  public String type() {
    return type;
  }

  /** Returns a copy of the body. */
  public byte[] body() {
    return body.clone();
  }

  /** Reads the body as UTF-8. */
  public String text() {
    return new String(body, StandardCharsets.UTF_8);
  }
}
