package dev.ingot.runtime.jit.attention;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.jit.TileRegister;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import dev.ingot.runtime.jit.gemm.TileSums;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Emits the products of a block of queries with a run of keys. Many queries are a GEMM, which reads
 * them transposed, in rows like those of the scores. A few would leave most of its lanes empty, and
 * are {@linkplain #takesDotProducts dot products} of dense rows.
 *
 * @param depth the floats of a query or a key
 * @param keyBytes the distance between keys
 */
public record KeyProducts(AttentionBlock block, int depth, long keyBytes) {
  private static final int MAX_UNROLLED_DEPTH = 512;
  private static final int KEYS_AHEAD = 12;

  private static final Register KEYS_LEFT = Register.R10;
  private static final Register SCORES = Register.R11;

  public boolean takesDotProducts(Isa isa) {
    return 2 * block.queries() <= isa.lanes()
        && depth % isa.lanes() == 0
        && depth <= MAX_UNROLLED_DEPTH;
  }

  /** Writes a row of scores for each of {@code count} keys. All arguments hold their values. */
  void emit(Code code, Memory scores, Memory queries, Memory keys, Memory first, Memory count) {
    code.load(KEYS_LEFT, count);
    code.load(SCORES, scores);
    code.scalar().set(TileSums.TILE_OFFSET, keyBytes);
    code.scalar().multiply(TileSums.TILE_OFFSET, first);
    if (takesDotProducts(code.isa())) {
      Register key = TileSums.TILE_OFFSET;
      code.scalar().add(key, keys);
      code.load(Register.R2, queries);
      code.repeat(KEYS_LEFT, () -> dotProducts(code, key, Register.R2));
      return;
    }
    int most = GemmKernel.maxRows(code.isa(), block.queries());
    AttentionBlock.inPieces(
        code, KEYS_LEFT, IntStream.of(most, 4, 2, 1), size -> tile(code, size, queries, keys));
  }

  private void tile(Code code, int size, Memory queries, Memory keys) {
    long rowBytes = block.rowBytes(code.isa());
    TileSums sums =
        TileSums.ofMatrices(
            size, block.queries(), depth, new Strides(0, keyBytes, Float.BYTES), rowBytes, 0);
    List<TileRegister> cells = TileRegister.block(code.isa(), 1, size, block.queries());
    cells.forEach(cell -> code.fill(cell.register(), 0));
    sums.emit(code, queries, keys);
    Strides rows = new Strides(0, rowBytes, Float.BYTES);
    cells.forEach(cell -> code.store(SCORES.at(cell.offset(rows)), cell.register()));
    sums.advance(code);
    code.add(SCORES, size * rowBytes);
  }

  private void dotProducts(Code code, Register key, Register queries) {
    long depthBytes = (long) depth * Float.BYTES;
    Vector part = code.temporary(1);
    for (long at = 0; at < depthBytes; at += code.isa().vectorBytes()) {
      if (at % TaskDispatcher.LINE_BYTES == 0) {
        code.scalar().prefetchToL1(key.at(KEYS_AHEAD * keyBytes + at));
      }
      code.load(part, key.at(at));
      for (int query = 0; query < block.queries(); query++) {
        VectorOp op = at == 0 ? VectorOp.MUL : VectorOp.ADD_PRODUCT;
        code.emit(op, new Vector(query), part, queries.at(query * depthBytes + at));
      }
    }
    for (int query = 0; query < block.queries(); query++) {
      Vector sum = new Vector(query);
      code.vector().foldLanes(sum, part, () -> code.emit(VectorOp.ADD, sum, sum, part));
      code.store(SCORES.at((long) query * Float.BYTES), sum, 1);
    }
    code.add(key, keyBytes);
    code.add(SCORES, block.rowBytes(code.isa()));
  }
}
