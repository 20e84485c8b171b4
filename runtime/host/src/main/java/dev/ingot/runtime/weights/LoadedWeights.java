package dev.ingot.runtime.weights;

import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.tensor.file.WeightFormat;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.Iterator;

/** Weights that can only be streamed, and are therefore held in native memory. */
final class LoadedWeights implements Weights {
  private final NativeMemory memory;

  private LoadedWeights(NativeMemory memory) {
    this.memory = memory;
  }

  static Weights read(InputStream stream, String place) throws IOException {
    byte[] header = stream.readNBytes(WeightFormat.HEADER_BYTES);
    long length = WeightFormat.totalBytes(header, place);
    NativeMemory memory = new NativeMemory(length);
    try {
      memory.span().buffer(0, header.length).put(header);
      ReadableByteChannel channel = Channels.newChannel(stream);
      Span body =
          memory.span().slice(WeightFormat.HEADER_BYTES, length - WeightFormat.HEADER_BYTES);
      for (ByteBuffer piece : body.pieces()) {
        while (piece.hasRemaining()) {
          if (channel.read(piece) < 0) {
            throw new EOFException("it ends before the " + length + " bytes that it declares");
          }
        }
      }
      if (stream.read() >= 0) {
        throw new IOException("it goes on after the " + length + " bytes that it declares");
      }
      return new LoadedWeights(memory);
    } catch (IOException | RuntimeException failure) {
      memory.close();
      throw failure;
    }
  }

  @Override
  public long length() {
    return memory.span().bytes();
  }

  @Override
  public void read(long offset, Span target) {
    Iterator<ByteBuffer> sources = memory.span().slice(offset, target.bytes()).pieces().iterator();
    target.pieces().forEach(piece -> piece.put(sources.next()));
  }

  @Override
  public void close() {
    memory.close();
  }
}
