package dev.ingot.runtime.jit.trees;

import static dev.ingot.runtime.loops.ensemble.TreeChains.CHAINS;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.ScalarEmitter;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.loops.ensemble.TreeChains;
import java.util.List;

/**
 * Sums the leaves of decision trees. Which way a row goes cannot be predicted, so no step branches:
 * each chain of a bundle has its node in a register, and all advance until the last has ended. The
 * count is the number of rows. The addresses are their keys', the trees' and the result's.
 */
public record TreeWalk(TreeChains trees) implements JitKernel {
  private static final List<Register> NODES = List.of(Register.values()).subList(0, CHAINS);
  private static final Register KEYS = Register.R10;
  private static final Register END = Register.R11;
  private static final Register HEADER = Register.R12;
  private static final Register WORD = Register.R13;
  private static final Register ADDRESS = Register.R14;

  /** Returns the most floats that a leaf may have. */
  public static int maxWidth(Isa isa) {
    return (isa.registers() - Code.TEMPORARIES) * isa.lanes();
  }

  @Override
  public void emit(Code code) {
    ScalarEmitter out = code.scalar();
    Memory bundlesLeft = code.spill(0);
    Memory rowsLeft = code.spill(1);
    Memory result = code.spill(2);
    code.load(HEADER, code.address(1));
    out.loadAddress(END, HEADER.at(trees.end()));
    out.set(bundlesLeft, trees.bundles());
    code.repeat(
        bundlesLeft,
        () -> {
          code.load(KEYS, code.address(0));
          code.load(WORD, code.count());
          out.store(rowsLeft, WORD);
          out.loadInt(WORD, HEADER.at(TreeChains.COLUMN));
          out.add(WORD, code.address(2));
          out.store(result, WORD);
          code.repeat(
              rowsLeft,
              () -> {
                walk(code);
                store(code, result);
                code.add(KEYS, trees.keyRowBytes());
                code.add(result, (long) trees.groups() * trees.width() * Float.BYTES);
              });
          code.add(HEADER, TreeChains.HEADER_BYTES);
        });
  }

  private void walk(Code code) {
    ScalarEmitter out = code.scalar();
    for (int i = 0; i < copies(code) * vectors(code); i++) {
      code.vector().clear(new Vector(i));
    }
    for (int chain = 0; chain < CHAINS; chain++) {
      out.loadInt(NODES.get(chain), HEADER.at((long) chain * Integer.BYTES));
      out.add(NODES.get(chain), HEADER);
    }
    Label round = out.place(new Label());
    for (int chain = 0; chain < CHAINS; chain++) {
      step(code, chain);
    }
    NODES.forEach(node -> out.jumpIfLess(node, END, round));
  }

  private void step(Code code, int chain) {
    ScalarEmitter out = code.scalar();
    Register node = NODES.get(chain);
    out.loadInt(WORD, node.at(TreeChains.KEY));
    out.add(WORD, KEYS);
    out.loadInt(WORD, WORD.at(0));
    out.loadAddress(ADDRESS, node.at(TreeChains.HIGH_EDGE));
    out.loadIfAbove(node, ADDRESS, WORD, node.at(TreeChains.THRESHOLD));
    int copy = chain % copies(code);
    if (trees.width() == 1) {
      code.broadcast(code.temporary(0), node.at(TreeChains.VALUE));
      code.emit(VectorOp.ADD, sum(code, copy, 0), sum(code, copy, 0), code.temporary(0));
    } else {
      out.loadInt(ADDRESS, node.at(TreeChains.VALUE));
      out.add(ADDRESS, node);
      for (int i = 0; i < vectors(code); i++) {
        code.emit(VectorOp.ADD, sum(code, copy, i), sum(code, copy, i), vectorAt(code, i));
      }
    }
    out.loadInt(WORD, node.at(TreeChains.NEXT));
    out.add(node, WORD);
  }

  private void store(Code code, Memory result) {
    code.load(ADDRESS, result);
    code.scalar().loadInt(WORD, HEADER.at(TreeChains.CONTINUES));
    int lanes = code.isa().lanes();
    for (int i = 0; i < vectors(code); i++) {
      Vector total = sum(code, 0, i);
      Memory target = vectorAt(code, i);
      for (int copy = 1; copy < copies(code); copy++) {
        code.emit(VectorOp.ADD, total, total, sum(code, copy, i));
      }
      code.branch(WORD, () -> code.emit(VectorOp.ADD, total, total, target), () -> {});
      code.store(target, total, Math.min(lanes, trees.width() - i * lanes));
    }
  }

  private int vectors(Code code) {
    return (int) code.isa().vectors(trees.width());
  }

  /** Chains have sums of their own while registers last, so as not to wait for each other. */
  private int copies(Code code) {
    return Math.min(CHAINS, (code.isa().registers() - Code.TEMPORARIES) / vectors(code));
  }

  private Vector sum(Code code, int copy, int vector) {
    return new Vector(copy * vectors(code) + vector);
  }

  private static Memory vectorAt(Code code, int index) {
    return ADDRESS.at((long) index * code.isa().vectorBytes());
  }
}
