package dev.ingot.runtime.plan;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.RefusedValueException;
import java.util.ArrayList;
import java.util.List;

/** A step that is bound to its memory, and the node that its faults are reported under. */
record Action(String node, Runnable body) {
  /**
   * Makes one action of each run of neighbouring launches, which then calls the thread pool once.
   */
  static Action[] joined(Action[] actions) {
    List<Action> joined = new ArrayList<>();
    int next = 0;
    while (next < actions.length) {
      Action first = actions[next];
      List<JitLaunch> launches = new ArrayList<>();
      while (next < actions.length && actions[next].body instanceof JitLaunch launch) {
        launches.add(launch);
        next++;
      }
      if (launches.isEmpty()) {
        joined.add(first);
        next++;
      } else {
        joined.add(new Action(first.node, JitLaunch.together(launches)));
      }
    }
    return joined.toArray(Action[]::new);
  }

  void run() {
    try {
      body.run();
    } catch (IngotException fault) {
      String message = "node " + node + ": " + fault.getMessage();
      throw fault instanceof RefusedValueException
          ? new RefusedValueException(message, fault)
          : new IngotException(message, fault);
    }
  }
}
