package dev.ingot.tokenizer;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The table of SentencePiece's normalizer: the length of a double-array trie, that trie, and then
 * the replacement texts. The native library follows the trie's offsets without checking them.
 */
final class Charsmap {
  private static final int LEAF = 1 << 8;
  private static final int WIDE_OFFSET = 1 << 9;
  private static final int LABEL = 0x800000FF;

  private Charsmap() {}

  /** Tells whether a table in Base64 can be read, and every lookup in it stays within it. */
  static boolean isSound(String base64) {
    try {
      byte[] bytes = Base64.getDecoder().decode(base64);
      ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
      int trieBytes = in.getInt() & -Integer.BYTES;
      IntBuffer trie = in.slice(Integer.BYTES, trieBytes).order(in.order()).asIntBuffer();
      ByteBuffer texts = in.position(Integer.BYTES + trieBytes).slice();
      StandardCharsets.UTF_8.newDecoder().decode(texts.duplicate());
      // The library insists on padding, which the JDK does not.
      return Base64.getEncoder().encodeToString(bytes).equals(base64) && leadsToTexts(trie, texts);
    } catch (IllegalArgumentException
        | IndexOutOfBoundsException
        | BufferUnderflowException
        | CharacterCodingException damaged) {
      return false;
    }
  }

  /** Takes every edge of the trie. An offset out of range throws. */
  private static boolean leadsToTexts(IntBuffer trie, ByteBuffer texts) {
    Set<Integer> seen = new HashSet<>();
    Deque<Integer> open = new ArrayDeque<>(List.of(offset(trie.get(0))));
    while (!open.isEmpty()) {
      int node = open.pop();
      for (int label = 1; label <= 0xFF; label++) {
        int unit = trie.get(node ^ label);
        if ((unit & LABEL) == label) {
          int child = node ^ label ^ offset(unit);
          if ((unit & LEAF) != 0
              && isContinuation(texts.get(trie.get(child) & Integer.MAX_VALUE))) {
            return false;
          }
          if (seen.add(child)) {
            open.push(child);
          }
        }
      }
    }
    return true;
  }

  private static int offset(int unit) {
    return (unit >>> 10) << ((unit & WIDE_OFFSET) == 0 ? 0 : Byte.SIZE);
  }

  private static boolean isContinuation(byte utf8) {
    return (utf8 & 0xC0) == 0x80;
  }
}
