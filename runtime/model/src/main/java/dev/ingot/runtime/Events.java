package dev.ingot.runtime;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/**
 * Tells the JDK's flight recorder of one model's calls. Until a recording starts, this loads none
 * of the recorder's machinery and allocates nothing. A trimmed JRE may lack the recorder
 * altogether.
 */
final class Events {
  private static final boolean AVAILABLE = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private Events() {}

  /** Returns a call that began now, if calls are being recorded. */
  static @Nullable Recorded begin() {
    return AVAILABLE && FlightRecorder.isInitialized() ? CallEvent.start() : null;
  }

  /** A call in progress. Callers name no type of the recorder, and so load without it. */
  sealed interface Recorded {
    /** Notes that the call has got a stream. */
    void started(String model, String device);

    /** Notes that no plan served the sizes of the call. */
    void planned();

    void ended(String inputs, boolean succeeded);
  }

  @Name("dev.ingot.Call")
  @Label("Model Call")
  @Category("Ingot")
  @StackTrace(false)
  @SuppressWarnings("UnusedVariable") // The recorder reads the fields.
  private static final class CallEvent extends Event implements Recorded {
    @Label("Model")
    @Nullable String model;

    @Label("Device")
    @Nullable String device;

    @Label("Inputs")
    @Nullable String inputs;

    @Label("Wait")
    @Description("The part of the duration in which all streams were busy")
    @Timespan
    long wait;

    @Label("New Plan")
    @Description(
        "No plan served the sizes of the call, and its duration includes planning for them")
    boolean newPlan;

    @Label("Succeeded")
    boolean succeeded;

    private final transient long began = System.nanoTime();

    static @Nullable Recorded start() {
      if (!Registered.TYPE.isEnabled()) {
        return null;
      }
      CallEvent event = new CallEvent();
      event.begin();
      return event;
    }

    @Override
    public void started(String model, String device) {
      this.model = model;
      this.device = device;
      this.wait = System.nanoTime() - began;
    }

    @Override
    public void planned() {
      newPlan = true;
    }

    @Override
    public void ended(String inputs, boolean succeeded) {
      this.inputs = inputs;
      this.succeeded = succeeded;
      commit();
    }
  }

  private static final class Registered {
    static final EventType TYPE = EventType.getEventType(CallEvent.class);

    private Registered() {}
  }
}
