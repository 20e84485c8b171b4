package dev.ingot.runtime.lowering;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Fourier;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Trait;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.Evaluated;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.ensemble.CouplingLoop;
import dev.ingot.runtime.loops.numeric.FftLoop;
import dev.ingot.runtime.loops.pointwise.Select;
import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.lowering.emit.Concatenations;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.Lifetimes;
import dev.ingot.runtime.lowering.emit.MissingPrimitiveException;
import dev.ingot.runtime.lowering.emit.RewriteLog;
import dev.ingot.runtime.lowering.emit.StateBuffers;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.emit.ViewCoverage;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOpSequence;
import dev.ingot.runtime.lowering.epilogue.PrimitiveFusion;
import dev.ingot.runtime.lowering.family.Assemblies;
import dev.ingot.runtime.lowering.family.Backwards;
import dev.ingot.runtime.lowering.family.CompressedMatmuls;
import dev.ingot.runtime.lowering.family.Convolutions;
import dev.ingot.runtime.lowering.family.CoveredWindows;
import dev.ingot.runtime.lowering.family.Detections;
import dev.ingot.runtime.lowering.family.Indexings;
import dev.ingot.runtime.lowering.family.IntegerMatmuls;
import dev.ingot.runtime.lowering.family.KernelFamily;
import dev.ingot.runtime.lowering.family.Matmuls;
import dev.ingot.runtime.lowering.family.Poolings;
import dev.ingot.runtime.lowering.family.Recurrences;
import dev.ingot.runtime.lowering.family.Reductions;
import dev.ingot.runtime.lowering.family.Resizes;
import dev.ingot.runtime.lowering.family.TiedEmbeddings;
import dev.ingot.runtime.lowering.family.TreeEnsembles;
import dev.ingot.runtime.lowering.jit.JitLowering;
import dev.ingot.runtime.lowering.passes.Bf16Lowering;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.schedule.ConstantStore;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.StateStorage;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Lowers the kernels of a program in order, in time that is linear in their number. Each is offered
 * to {@link JitLowering}, and else goes to the class of its family.
 */
final class KernelLowering {
  private final Program program;
  private final Lifetimes lifetimes;
  private final Journal journal;
  private final ViewCoverage views;
  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;
  private final StateBuffers states;
  private final Concatenations concatenations;
  private final Optional<JitLowering> jitKernels;
  private final CoveredWindows windows;
  private final Convolutions convolutions;
  private final Matmuls matmuls;
  private final IntegerMatmuls integerMatmuls;
  private final CompressedMatmuls compressedMatmuls;
  private final Poolings poolings;
  private final Backwards backwards;
  private final Reductions reductions;
  private final Assemblies assemblies;
  private final Resizes resizes;
  private final Indexings indexings;
  private final Recurrences recurrences;
  private final Optional<Processor> processor;
  private final ValueOperands operands;
  private Set<Value> lackingPrimitives = Set.of();

  KernelLowering(
      Program program,
      ConstantStore constants,
      TargetMachine machine,
      Chooser chooser,
      RewriteLog rewrites,
      Map<JitWork, WorkRecipe> recipes,
      boolean blocked) {
    this.program = program;
    lifetimes = new Lifetimes(program);
    processor = machine.jit();
    journal = new Journal(processor.isPresent(), rewrites);
    views = new ViewCoverage(program, journal);
    emitter = new StepEmitter(constants, lifetimes, machine, journal, recipes);
    operands = new ValueOperands(constants, emitter, lifetimes);
    states = new StateBuffers(program);
    concatenations = new Concatenations(program, emitter, lifetimes, states);
    Optional<JitFusion> jitFusion =
        processor.map(found -> new JitFusion(found, emitter, lifetimes, concatenations));
    boolean bf16 = Bf16Lowering.appliesTo(program, machine);
    postOpLowering =
        new PostOpLowering(emitter, lifetimes, new PrimitiveFusion(emitter, lifetimes), jitFusion);
    jitKernels =
        jitFusion.map(found -> new JitLowering(found, emitter, postOpLowering, chooser, !bf16));
    matmuls = new Matmuls(emitter, postOpLowering);
    assemblies = new Assemblies(emitter, postOpLowering);
    resizes = new Resizes(emitter, postOpLowering, processor);
    windows = new CoveredWindows(emitter, assemblies);
    convolutions = new Convolutions(emitter, postOpLowering, matmuls, windows, blocked);
    integerMatmuls = new IntegerMatmuls(emitter, postOpLowering, matmuls, convolutions);
    compressedMatmuls = new CompressedMatmuls(emitter, postOpLowering, matmuls);
    poolings = new Poolings(emitter, postOpLowering);
    indexings =
        new Indexings(
            emitter,
            constants.disk(),
            new TiedEmbeddings(program, emitter, bf16 ? Optional.empty() : processor));
    recurrences = new Recurrences(emitter, postOpLowering, processor);
    backwards = new Backwards(emitter, convolutions, windows);
    reductions = new Reductions(emitter, postOpLowering);
  }

  /**
   * Lowers all nodes.
   *
   * @param lacking the results of the nodes that need oneDNN where it cannot be loaded, and so run
   *     by their own evaluation. If this adds any, the schedule has the first steps of an abandoned
   *     lowering for each, and is of no use.
   */
  Schedule schedule(Set<Value> lacking) {
    lackingPrimitives = lacking;
    List<StepOperand> inputs = program.inputs().stream().map(this::input).toList();
    for (ProgramNode node : program.nodes()) {
      journal.begin(node.name(), node.label());
      enter(node.operands());
      concatenations.enter(node);
      StepOperand result = states.placeOfCast(node).orElseGet(() -> lower(node));
      lifetimes.define(node.result(), result);
      operands.put(node.result(), result);
      journal.end(result);
    }
    List<StepOperand> outputs = new ArrayList<>();
    for (Value output : program.outputs()) {
      journal.beginOutput(output.name());
      enter(List.of(output));
      StepOperand result = operands.of(output);
      outputs.add(
          result.storage() instanceof StateStorage state && state.keeps(outputs.size())
              ? result
              : emitter
                  .layouts()
                  .arranged(
                      result,
                      MemoryFormat.rowMajor(output.rank()),
                      Reason.of("outputs are row-major")));
    }
    views.finish();
    return new Schedule(inputs, journal.finish(outputs), outputs);
  }

  /** Moves to the next reader of values. */
  private void enter(List<Value> values) {
    lifetimes.enter();
    for (Value value : values) {
      views.read(value);
      lifetimes.read(value, operands.of(value));
    }
  }

  private StepOperand input(Value value) {
    StepOperand input =
        states
            .placeOf(value)
            .orElseGet(() -> emitter.allocate(Layout.rowMajor(value.elementType(), value.shape())));
    lifetimes.pin(input);
    operands.put(value, input);
    return input;
  }

  private StepOperand lower(ProgramNode node) {
    Value result = node.result();
    if (result.shape().hasZero()) {
      return emitter.allocate(Layout.rowMajor(result.elementType(), result.shape()));
    }
    Operation operation = node.operation();
    KernelFamily family = KernelFamily.of(operation);
    boolean sums = family == KernelFamily.CONVOLUTION || family == KernelFamily.MATMUL;
    PostOpSequence sequence = new PostOpSequence(emitter, postOpLowering, result.rank(), sums);
    Optional<StepOperand> start =
        family == KernelFamily.POINTWISE
            ? Optional.of(start(operation, sequence))
            : Optional.empty();
    node.postOps().forEach(postOp -> sequence.add(postOp.map(operands::of)));
    List<BoundPostOp<StepOperand>> postOps = sequence.postOps();
    StepOperand computed =
        start.isPresent()
            ? postOpLowering.apply(start.get(), postOps)
            : jitKernels
                .flatMap(own -> own.lower(node, operands::of, sequence))
                .orElseGet(() -> computeOrEvaluate(node, sequence));
    return emitter.layouts().transposed(computed, sequence.order());
  }

  /** Returns the value that a pointwise kernel starts from, and begins its post-ops. */
  private StepOperand start(Operation operation, PostOpSequence sequence) {
    Dims shape = operation.shape();
    Op op = operation.op();
    List<StepOperand> all = operands.of(operation);
    StepOperand x = all.get(0);
    if (op instanceof Binary function) {
      StepOperand y = all.get(1);
      boolean reversed = meritAsStart(y, shape) > meritAsStart(x, shape);
      sequence.combine(function, reversed ? x : y, reversed);
      return emitter.layouts().expanded(reversed ? y : x, shape);
    }
    if (op.has(Trait.POST_OP)) {
      sequence.add(BoundPostOp.of(operation.call(), Lists.from(all, 1)));
    } else if (op == Conversion.DEQUANTIZE) {
      sequence.dequantize(all.get(1), all.get(2));
    } else if (op == Conversion.WHERE) {
      return where(shape, all);
    }
    return x;
  }

  /** Lowers a selection, given its condition and its two values. */
  private StepOperand where(Dims shape, List<StepOperand> all) {
    MemoryFormat format =
        MemoryFormat.ordered(
            emitter
                .layouts()
                .expanded(emitter.layouts().strided(all.get(1)), shape)
                .layout()
                .format()
                .order());
    return jitKernels
        .flatMap(own -> own.select(format, shape, all))
        .orElseGet(
            () -> emitter.compute("where", new Select(), format.of(all.get(1).type(), shape), all));
  }

  /** The running value sets the result's layout, so a large computed operand is the best start. */
  private int meritAsStart(StepOperand operand, Dims shape) {
    return (operand.layout().compacted().symCount().is(shape.symProduct()) ? 4 : 0)
        + (operand.storage() instanceof Temporary ? 2 : 0)
        + (lifetimes.mayOverwrite(operand) ? 1 : 0);
  }

  private StepOperand computeOrEvaluate(ProgramNode node, PostOpSequence sequence) {
    if (!lackingPrimitives.contains(node.result())) {
      try {
        return compute(node, sequence);
      } catch (MissingPrimitiveException missing) {
        lackingPrimitives.add(node.result());
      }
    }
    emitter.oneDnn().absence().ifPresent(journal::missOneDnn);
    Operation operation = node.operation();
    List<StepOperand> all = operands.of(operation);
    StepOperand result = evaluate(operation, all);
    return postOpLowering.apply(result, sequence.postOps());
  }

  private StepOperand compute(ProgramNode node, PostOpSequence sequence) {
    Operation operation = node.operation();
    List<BoundPostOp<StepOperand>> postOps = sequence.postOps();
    Dims shape = operation.shape();
    List<StepOperand> all = operands.of(operation);
    return switch (KernelFamily.of(operation)) {
      case CONVOLUTION ->
          operation.op() == Convolution.CONV_INTEGER
              ? convolveIntegers(operation, all, postOps)
              : convolutions.lower(operation, all, sequence);
      case MATMUL ->
          operation.op() == Matmul.MATMUL_INTEGER
              ? integerMatmuls.multiply(all.get(0), all.get(1), all.get(2), all.get(3), postOps)
              : matmuls.lower(operation, all, sequence, reductions, this::where);
      case DOUBLE_MATMUL -> postOpLowering.apply(matmuls.inDoubles(operation, all), postOps);
      case COMPRESSED -> compressedMatmuls.lower(operation, all, postOps);
      case POOLING -> poolings.lower(operation, all.get(0), shape, postOps);
      case BACKWARD ->
          postOpLowering.apply(backwards.lower(operation, all.get(0), all.get(1)), postOps);
      case ALONG_AXES -> reductions.lower(operation, all, postOps);
      case CONCATENATION ->
          postOpLowering.apply(
              concatenations.lower(node, all, operation.get(Attributes.AXIS)), postOps);
      case RESIZE ->
          resizes.lower(
              all.get(0),
              operation.call(),
              shape,
              postOps,
              program.outputs().contains(node.result()));
      case ASSEMBLY -> assemblies.lower(operation, all, shape, postOps);
      case INDEXING -> postOpLowering.apply(indexings.lower(operation, all, shape), postOps);
      case DETECTION ->
          postOpLowering.apply(
              new Detections(emitter)
                  .lower(operation, all)
                  .orElseGet(() -> evaluate(operation, all)),
              postOps);
      case RECURRENCE -> postOpLowering.apply(recurrences.lower(operation, all), postOps);
      case TREES ->
          postOpLowering.apply(
              new TreeEnsembles(emitter, processor).lower(operation, all), postOps);
      case COUPLING -> postOpLowering.apply(inJava(new CouplingLoop(), operation, all), postOps);
      case FOURIER ->
          postOpLowering.apply(
              inJava(new FftLoop(operation.get(Fourier.INVERSE)), operation, all), postOps);
      case ROTARY, GATED, EVALUATED -> postOpLowering.apply(evaluate(operation, all), postOps);
      case POINTWISE -> throw new IllegalStateException(node.name() + " is all post-ops");
    };
  }

  private StepOperand convolveIntegers(
      Operation conv, List<StepOperand> all, List<BoundPostOp<StepOperand>> postOps) {
    CoveredWindows.WindowSource x =
        windows.restate(all.get(0), all.get(2), conv.window(), conv.kernel());
    return integerMatmuls.convolve(
        x.data(), all.get(1), all.get(2), all.get(3), x.window(), conv.groups(), postOps);
  }

  /**
   * Lowers an op that has no kernel to its own evaluation. That infers the result's shape from the
   * call's attributes, which hold the recorded sizes, so the step serves no other shape.
   */
  private StepOperand evaluate(Operation operation, List<StepOperand> all) {
    if (KernelFamily.of(operation.op()) == KernelFamily.EVALUATED) {
      journal.decline(
          Reason.of("%s has none, and runs by its own evaluation", operation.op().mnemonic()));
    }
    OpCall call = operation.call();
    Dims pinned = operation.shape().resolved(SizeValues.PINNED);
    return inJava(new Evaluated(call), new Operation(call, operation.operands(), pinned), all);
  }

  /** Runs a loop whose operands and result are all row-major. */
  private StepOperand inJava(Loop loop, Operation operation, List<StepOperand> all) {
    return emitter.compute(
        operation.op().mnemonic(),
        loop,
        Layout.rowMajor(operation.inferElementType(), operation.shape()),
        all.stream().map(emitter.layouts()::rowMajor).toList());
  }
}
