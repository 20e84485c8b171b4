package dev.ingot.runtime.jit;

import static dev.ingot.runtime.isa.Place.Register.R0;
import static dev.ingot.runtime.isa.Place.Register.R1;
import static dev.ingot.runtime.isa.Place.Register.R2;
import static dev.ingot.runtime.isa.Place.Register.R3;
import static dev.ingot.runtime.isa.Place.Register.R4;
import static dev.ingot.runtime.isa.Place.Register.R5;
import static dev.ingot.runtime.isa.Place.Register.R6;
import static dev.ingot.runtime.isa.Place.Register.R7;
import static dev.ingot.runtime.isa.Place.Register.R8;
import static dev.ingot.runtime.isa.Place.Register.SP;

import dev.ingot.runtime.isa.CallingConvention;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.ScalarEmitter;
import java.util.function.Consumer;

/**
 * The function that each thread of a thread pool runs, on a list of phases. In each, a thread
 * empties its own queue of tasks, whose data its cache is likely to hold, and then helps with the
 * others. It goes on when all tasks are done, not when all threads have come, so a thread that the
 * system has put aside holds up no more than its task. A long wait gives the core away.
 *
 * <p>A phase is a table of 64-bit words: a header, a cache line for each queue, an index of series,
 * and their calls. Tasks are numbered, and a queue is a range of those numbers. A series is a range
 * of tasks that make the same calls at evenly spaced addresses, so the table does not grow with it.
 *
 * <p>The calls of a series end with a zero. A call is the JIT kernel's address, the number of
 * arguments, a bit for each argument that points into the first thread's scratch memory, and the
 * length of the call in bytes. Then come the arguments of the first task, the JIT kernel's sizes,
 * and, if the series has more tasks, the stride of each argument.
 */
public record TaskDispatcher(CallingConvention convention) implements JitKernel {
  /** The most arguments of a call, its count included. */
  public static final int MAX_ARGUMENTS = Long.SIZE;

  /** The size of the header and of each queue. */
  public static final int LINE_BYTES = 64;

  /** In the header: the number of queues. */
  public static final int QUEUES = 0;

  /** In the header: the distance between the scratch memories of two threads. */
  public static final int SCRATCH_STRIDE = 8;

  /**
   * In the header: the address of a function that returns the thread's number. If it is zero, that
   * number is the dispatcher's second argument. The first is always the first phase.
   */
  public static final int THREAD_NUMBER = 16;

  /** In the header: the floating-point control word under which the tasks run. */
  public static final int FLOAT_MODE = 24;

  /** In the header: the number of tasks that have not ended. Threads count it down. */
  public static final int UNFINISHED = 32;

  /** In the header: the address of the next phase, or zero. */
  public static final int NEXT_PHASE = 40;

  /** In the header: the address of {@code sched_yield}, or of Windows' {@code SwitchToThread}. */
  public static final int YIELD = 48;

  /** In the header: the address of {@code usleep}, or of Windows' {@code Sleep}. */
  public static final int SLEEP = 56;

  /** In a queue: the number of its next task. Threads move it on. */
  public static final int NEXT = 0;

  /** In a queue: the value of {@link #NEXT} at which it is empty. */
  public static final int END = 8;

  /** In a queue: the address of the entry in the index that has its first task. */
  public static final int FIRST_SERIES = 16;

  /** The size of an entry in the index. */
  public static final int SERIES_BYTES = 24;

  /** In an entry: the number of the series' first task. */
  public static final int SERIES_START = 0;

  /** In an entry: the number that follows that of the series' last task. */
  public static final int SERIES_END = 8;

  /** In an entry: the address of the series' calls. */
  public static final int SERIES_CALLS = 16;

  /** The words of a call before its arguments. */
  public static final int CALL_HEADER_WORDS = 4;

  static final int ARGUMENT_BYTES = MAX_ARGUMENTS * Long.BYTES;

  private static final int SPILL_BYTES = 8192;
  private static final int FRAME_BYTES = ARGUMENT_BYTES + SPILL_BYTES + 2 * LINE_BYTES;

  /** A waiting thread spins so many times, yields so many times, and then takes naps. */
  private static final int SPINS = 128;

  private static final int YIELDS = 256;
  private static final int NAP_MICROS = 20;
  private static final int NAP_MILLIS = 1;

  // JIT kernels change every register, so the state lies on the stack, beyond what they may use.
  private static final Memory TABLE = state(0);
  private static final Memory SCRATCH_OFFSET = state(1);
  private static final Memory QUEUE = state(2);
  private static final Memory QUEUES_LEFT = state(3);
  private static final Memory NEXT_CALL = state(4);
  private static final Memory CALLERS_FLOAT_MODE = state(6);
  private static final Memory THREAD = state(7);
  private static final Memory MINUS_TASKS_DONE = state(8);
  private static final Memory SERIES = state(9);
  private static final Memory INDEX_IN_SERIES = state(5);

  @Override
  public void emit(Code code) {
    ScalarEmitter out = code.scalar();
    out.enter(convention, FRAME_BYTES);
    out.store(TABLE, R3);
    out.storeFloatMode(CALLERS_FLOAT_MODE);

    code.load(R0, R3.at(THREAD_NUMBER));
    code.branch(R0, () -> out.callC(convention, R3.at(THREAD_NUMBER), R3), () -> code.load(R0, R4));
    out.loadInt(R0, R0);
    out.store(THREAD, R0);
    code.load(R6, TABLE);
    out.multiply(R0, R6.at(SCRATCH_STRIDE));
    out.store(SCRATCH_OFFSET, R0);

    Label nextPhase = out.place(new Label());
    out.store(TABLE, R6);
    out.loadFloatMode(R6.at(FLOAT_MODE));
    out.set(MINUS_TASKS_DONE, 0);
    code.load(R0, THREAD);
    out.store(QUEUE, R0);
    code.load(R0, R6.at(QUEUES));
    out.store(QUEUES_LEFT, R0);
    code.repeat(QUEUES_LEFT, () -> emptyQueue(code, out));
    awaitOthers(code, out);
    code.load(R6, R3.at(NEXT_PHASE));
    code.branch(R6, () -> out.jump(nextPhase), () -> {});

    out.loadFloatMode(CALLERS_FLOAT_MODE);
    out.leave(convention, FRAME_BYTES);
  }

  /** Runs the tasks of the current queue, and makes the next one current. */
  private static void emptyQueue(Code code, ScalarEmitter out) {
    Label inRange = new Label();
    code.load(R6, TABLE);
    code.load(R0, QUEUE);
    out.jumpIfLess(R0, R6.at(QUEUES), inRange);
    out.set(QUEUE, 0);
    out.place(inRange);

    pointAtQueue(out);
    code.load(R5, R6.at(LINE_BYTES + FIRST_SERIES));
    out.store(SERIES, R5);

    Label empty = new Label();
    Label taken = new Label();
    Label nextTask = out.place(new Label());
    pointAtQueue(out);
    out.set(R0, 1);
    out.fetchAndAdd(R0, R6.at(LINE_BYTES + NEXT));
    out.jumpIfLess(R0, R6.at(LINE_BYTES + END), taken);
    out.jump(empty);
    out.place(taken);
    findCalls(code, out);
    out.add(MINUS_TASKS_DONE, -1);

    Label nextCall = out.place(new Label());
    code.load(R0, R5.at(0));
    out.jumpIfZero(R0, nextTask);
    copyArguments(code, out);
    addStrides(code, out);
    out.call(R0);
    code.load(R5, NEXT_CALL);
    out.jump(nextCall);

    out.place(empty);
    code.add(QUEUE, 1);
  }

  /** Leaves the current queue one line beyond R6. */
  private static void pointAtQueue(ScalarEmitter out) {
    out.set(R6, LINE_BYTES);
    out.multiply(R6, QUEUE);
    out.add(R6, TABLE);
  }

  /**
   * Points R5 at the calls of task number R0. The numbers that a thread takes from a queue rise, so
   * the search goes on from the series of its last task.
   */
  private static void findCalls(Code code, ScalarEmitter out) {
    Label found = new Label();
    code.load(R5, SERIES);
    Label search = out.place(new Label());
    out.jumpIfLess(R0, R5.at(SERIES_END), found);
    code.add(R5, SERIES_BYTES);
    out.jump(search);
    out.place(found);
    out.store(SERIES, R5);
    out.subtract(R0, R5.at(SERIES_START));
    out.store(INDEX_IN_SERIES, R0);
    code.load(R5, R5.at(SERIES_CALLS));
  }

  /** Reports this thread's tasks, and waits for all others. It leaves the phase in R3. */
  private void awaitOthers(Code code, ScalarEmitter out) {
    Label done = new Label();
    Consumer<Runnable> unlessDone =
        wait -> {
          out.loadAcquire(R0, R3.at(UNFINISHED));
          out.jumpIfZero(R0, done);
          wait.run();
        };
    code.load(R3, TABLE);
    code.load(R0, MINUS_TASKS_DONE);
    out.fetchAndAdd(R0, R3.at(UNFINISHED));
    code.repeat(SPINS, R4, () -> unlessDone.accept(out::pause));
    code.repeat(YIELDS, R4, () -> unlessDone.accept(() -> out.callC(convention, R3.at(YIELD), R3)));
    Label nap = out.place(new Label());
    out.set(R4, convention == CallingConvention.WINDOWS ? NAP_MILLIS : NAP_MICROS);
    unlessDone.accept(() -> out.callC(convention, R3.at(SLEEP), R4));
    out.jump(nap);
    out.place(done);
  }

  /**
   * Copies the arguments of the call at R5 to the stack, and points the JIT kernel at its sizes. It
   * leaves the end of the call in R7, the number of arguments in R8, and the end of the copy in R6.
   */
  private static void copyArguments(Code code, ScalarEmitter out) {
    code.load(R1, R5.at(Long.BYTES));
    code.load(R8, R1);
    code.load(R2, R5.at(2 * Long.BYTES));
    code.load(R7, R5.at(3 * Long.BYTES));
    out.add(R7, R5);
    out.store(NEXT_CALL, R7);
    code.add(R5, CALL_HEADER_WORDS * Long.BYTES);
    code.load(R6, SP);
    code.repeat(
        R1,
        () -> {
          Label shared = new Label();
          code.load(R3, R5.at(0));
          out.shiftOutAndJumpIfClear(R2, shared);
          out.add(R3, SCRATCH_OFFSET);
          out.place(shared);
          out.store(R6.at(0), R3);
          code.add(R5, Long.BYTES);
          code.add(R6, Long.BYTES);
        });
    code.load(Code.SIZES, R5);
  }

  /** Moves the copied arguments, from the last on, to those of this task of the series. */
  private static void addStrides(Code code, ScalarEmitter out) {
    Runnable addOne =
        () -> {
          code.add(R7, -Long.BYTES);
          code.add(R6, -Long.BYTES);
          code.load(R3, R7.at(0));
          out.multiply(R3, R1);
          out.addTo(R6.at(0), R3);
        };
    code.load(R1, INDEX_IN_SERIES);
    code.branch(R1, () -> code.repeat(R8, addOne), () -> {});
  }

  /**
   * Returns where a kernel may keep a vector on the stack. It must not reach the dispatcher's
   * state.
   */
  static long spillOffset(Isa isa, int index) {
    if (index >= SPILL_BYTES / isa.vectorBytes()) {
      throw new IllegalArgumentException("the stack has no room for spill " + index + " on " + isa);
    }
    return ARGUMENT_BYTES + (long) index * isa.vectorBytes();
  }

  private static Memory state(int index) {
    return SP.at(ARGUMENT_BYTES + SPILL_BYTES + (long) index * Long.BYTES);
  }
}
