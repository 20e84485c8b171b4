package dev.ingot.runtime.jit;

import static dev.ingot.runtime.x86.Place.Register.R12;
import static dev.ingot.runtime.x86.Place.Register.R13;
import static dev.ingot.runtime.x86.Place.Register.R14;
import static dev.ingot.runtime.x86.Place.Register.R15;
import static dev.ingot.runtime.x86.Place.Register.R8;
import static dev.ingot.runtime.x86.Place.Register.R9;
import static dev.ingot.runtime.x86.Place.Register.RAX;
import static dev.ingot.runtime.x86.Place.Register.RBP;
import static dev.ingot.runtime.x86.Place.Register.RBX;
import static dev.ingot.runtime.x86.Place.Register.RCX;
import static dev.ingot.runtime.x86.Place.Register.RDI;
import static dev.ingot.runtime.x86.Place.Register.RDX;
import static dev.ingot.runtime.x86.Place.Register.RSI;
import static dev.ingot.runtime.x86.Place.Register.RSP;

import dev.ingot.runtime.x86.Assembler;
import dev.ingot.runtime.x86.Assembler.Condition;
import dev.ingot.runtime.x86.Assembler.Label;
import dev.ingot.runtime.x86.Place.Memory;
import dev.ingot.runtime.x86.Place.Register;
import dev.ingot.runtime.x86.ScalarOp;
import dev.ingot.runtime.x86.ScalarOp.Immediate;
import dev.ingot.runtime.x86.ScalarOp.Single;
import java.util.List;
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
public record TaskDispatcher() implements JitKernel {
  /** The most arguments of a call, its count included. */
  public static final int MAX_ARGUMENTS = Long.SIZE;

  /** The size of the header and of each queue. */
  public static final int LINE_BYTES = 64;

  /** In the header: the number of queues. */
  public static final int QUEUES = 0;

  /** In the header: the distance between the scratch memories of two threads. */
  public static final int SCRATCH_STRIDE = 8;

  /** In the header: the address of a function that returns the thread's number. */
  public static final int THREAD_NUMBER = 16;

  /** In the header: the floating-point control word under which the tasks run. */
  public static final int FLOAT_MODE = 24;

  /** In the header: the number of tasks that have not ended. Threads count it down. */
  public static final int UNFINISHED = 32;

  /** In the header: the address of the next phase, or zero. */
  public static final int NEXT_PHASE = 40;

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

  private static final int SPILL_BYTES = 4096;

  /** A waiting thread spins so many times, yields so many times, and then takes naps. */
  private static final int SPINS = 128;

  private static final int YIELDS = 256;
  private static final int NAP_NANOS = 20_000;
  private static final int SYSTEM_YIELD = 24;
  private static final int SYSTEM_SLEEP = 35;

  private static final List<Register> PRESERVED = List.of(RBX, RBP, R12, R13, R14, R15);

  // JIT kernels change every register, so the state lies on the stack, beyond what they may use.
  private static final Memory TABLE = state(0);
  private static final Memory SCRATCH_OFFSET = state(1);
  private static final Memory QUEUE = state(2);
  private static final Memory QUEUES_LEFT = state(3);
  private static final Memory NEXT_CALL = state(4);
  private static final Memory CALLERS_STACK = state(5);
  private static final Memory CALLERS_FLOAT_MODE = state(6);
  private static final Memory THREAD = state(7);
  private static final Memory MINUS_TASKS_DONE = state(8);
  private static final Memory SERIES = state(9);
  private static final Memory INDEX_IN_SERIES = state(10);

  @Override
  public void emit(Code code) {
    Assembler out = code.assembler();
    PRESERVED.forEach(register -> out.emit(Single.PUSH, register));
    code.load(RAX, RSP);
    code.add(RSP, -(ARGUMENT_BYTES + SPILL_BYTES + 2 * LINE_BYTES));
    out.emit(Immediate.AND, RSP, -LINE_BYTES);
    out.emit(ScalarOp.STORE, RAX, CALLERS_STACK);
    out.emit(ScalarOp.STORE, RDI, TABLE);
    out.emit(Single.STORE_FLOAT_MODE, CALLERS_FLOAT_MODE);

    out.emit(Single.CALL, RDI.at(THREAD_NUMBER));
    out.emit(ScalarOp.LOAD_INT, RAX, RAX);
    out.emit(ScalarOp.STORE, RAX, THREAD);
    code.load(RDI, TABLE);
    out.emit(ScalarOp.MULTIPLY, RAX, RDI.at(SCRATCH_STRIDE));
    out.emit(ScalarOp.STORE, RAX, SCRATCH_OFFSET);

    Label nextPhase = out.place(new Label());
    out.emit(ScalarOp.STORE, RDI, TABLE);
    out.emit(Single.LOAD_FLOAT_MODE, RDI.at(FLOAT_MODE));
    out.emit(Immediate.SET, MINUS_TASKS_DONE, 0);
    code.load(RAX, THREAD);
    out.emit(ScalarOp.STORE, RAX, QUEUE);
    code.load(RAX, RDI.at(QUEUES));
    out.emit(ScalarOp.STORE, RAX, QUEUES_LEFT);
    code.repeat(QUEUES_LEFT, () -> emptyQueue(code, out));
    awaitOthers(code, out);
    code.load(RDI, RBX.at(NEXT_PHASE));
    out.emit(ScalarOp.TEST, RDI, RDI);
    out.jump(Condition.NOT_ZERO, nextPhase);

    out.emit(Single.LOAD_FLOAT_MODE, CALLERS_FLOAT_MODE);
    code.load(RSP, CALLERS_STACK);
    for (int i = PRESERVED.size() - 1; i >= 0; i--) {
      out.emit(Single.POP, PRESERVED.get(i));
    }
    out.clearUpperLanes();
  }

  /** Runs the tasks of the current queue, and makes the next one current. */
  private static void emptyQueue(Code code, Assembler out) {
    Label inRange = new Label();
    code.load(RDI, TABLE);
    code.load(RAX, QUEUE);
    out.emit(ScalarOp.COMPARE, RAX, RDI.at(QUEUES));
    out.jump(Condition.LESS, inRange);
    out.emit(Immediate.SET, QUEUE, 0);
    out.place(inRange);

    pointAtQueue(out);
    code.load(RSI, RDI.at(LINE_BYTES + FIRST_SERIES));
    out.emit(ScalarOp.STORE, RSI, SERIES);

    Label empty = new Label();
    Label nextTask = out.place(new Label());
    pointAtQueue(out);
    out.emit(Immediate.SET, RAX, 1);
    out.emit(ScalarOp.FETCH_AND_ADD, RAX, RDI.at(LINE_BYTES + NEXT));
    out.emit(ScalarOp.COMPARE, RAX, RDI.at(LINE_BYTES + END));
    out.jump(Condition.NOT_LESS, empty);
    findCalls(code, out);
    out.emit(Single.DECREMENT, MINUS_TASKS_DONE);

    Label nextCall = out.place(new Label());
    code.load(RAX, RSI.at(0));
    out.emit(ScalarOp.TEST, RAX, RAX);
    out.jump(Condition.ZERO, nextTask);
    copyArguments(code, out);
    addStrides(code, out);
    out.emit(Single.CALL, RAX);
    code.load(RSI, NEXT_CALL);
    out.jump(Condition.ALWAYS, nextCall);

    out.place(empty);
    code.add(QUEUE, 1);
  }

  /** Leaves the current queue one line beyond RDI. */
  private static void pointAtQueue(Assembler out) {
    out.emit(Immediate.SET, RDI, LINE_BYTES);
    out.emit(ScalarOp.MULTIPLY, RDI, QUEUE);
    out.emit(ScalarOp.ADD, RDI, TABLE);
  }

  /**
   * Points RSI at the calls of task number RAX. The numbers that a thread takes from a queue rise,
   * so the search goes on from the series of its last task.
   */
  private static void findCalls(Code code, Assembler out) {
    Label found = new Label();
    code.load(RSI, SERIES);
    Label search = out.place(new Label());
    out.emit(ScalarOp.COMPARE, RAX, RSI.at(SERIES_END));
    out.jump(Condition.LESS, found);
    code.add(RSI, SERIES_BYTES);
    out.jump(Condition.ALWAYS, search);
    out.place(found);
    out.emit(ScalarOp.STORE, RSI, SERIES);
    out.emit(ScalarOp.SUBTRACT, RAX, RSI.at(SERIES_START));
    out.emit(ScalarOp.STORE, RAX, INDEX_IN_SERIES);
    code.load(RSI, RSI.at(SERIES_CALLS));
  }

  /** Reports this thread's tasks, and waits for all others. It leaves the phase in RBX. */
  private static void awaitOthers(Code code, Assembler out) {
    Label done = new Label();
    Consumer<Runnable> unlessDone =
        wait -> {
          code.load(RAX, RBX.at(UNFINISHED));
          out.emit(ScalarOp.TEST, RAX, RAX);
          out.jump(Condition.ZERO, done);
          wait.run();
        };
    code.load(RBX, TABLE);
    code.load(RAX, MINUS_TASKS_DONE);
    out.emit(ScalarOp.FETCH_AND_ADD, RAX, RBX.at(UNFINISHED));
    code.repeat(SPINS, RBP, () -> unlessDone.accept(out::pause));
    code.repeat(YIELDS, RBP, () -> unlessDone.accept(() -> out.callSystem(SYSTEM_YIELD)));
    Label nap = out.place(new Label());
    out.emit(ScalarOp.LOAD_ADDRESS, RDI, out.constant(0, 0, NAP_NANOS, 0));
    code.clear(RSI);
    unlessDone.accept(() -> out.callSystem(SYSTEM_SLEEP));
    out.jump(Condition.ALWAYS, nap);
    out.place(done);
  }

  /**
   * Copies the arguments of the call at RSI to the stack, and points the JIT kernel at its sizes.
   * It leaves the end of the call in R8, the number of arguments in R9, and the end of the copy in
   * RDI.
   */
  private static void copyArguments(Code code, Assembler out) {
    code.load(RCX, RSI.at(Long.BYTES));
    code.load(R9, RCX);
    code.load(RDX, RSI.at(2 * Long.BYTES));
    code.load(R8, RSI.at(3 * Long.BYTES));
    out.emit(ScalarOp.ADD, R8, RSI);
    out.emit(ScalarOp.STORE, R8, NEXT_CALL);
    code.add(RSI, CALL_HEADER_WORDS * Long.BYTES);
    code.load(RDI, RSP);
    code.repeat(
        RCX,
        () -> {
          Label shared = new Label();
          code.load(RBX, RSI.at(0));
          out.emit(Single.HALVE, RDX);
          out.jump(Condition.NO_CARRY, shared);
          out.emit(ScalarOp.ADD, RBX, SCRATCH_OFFSET);
          out.place(shared);
          out.emit(ScalarOp.STORE, RBX, RDI.at(0));
          code.add(RSI, Long.BYTES);
          code.add(RDI, Long.BYTES);
        });
    code.load(Code.SIZES, RSI);
  }

  /** Moves the copied arguments, from the last on, to those of this task of the series. */
  private static void addStrides(Code code, Assembler out) {
    Runnable addOne =
        () -> {
          code.add(R8, -Long.BYTES);
          code.add(RDI, -Long.BYTES);
          code.load(RBX, R8.at(0));
          out.emit(ScalarOp.MULTIPLY, RBX, RCX);
          out.emit(ScalarOp.ADD_TO, RBX, RDI.at(0));
        };
    code.load(RCX, INDEX_IN_SERIES);
    code.branch(RCX, () -> code.repeat(R9, addOne), () -> {});
  }

  private static Memory state(int index) {
    return RSP.at(ARGUMENT_BYTES + SPILL_BYTES + (long) index * Long.BYTES);
  }
}
