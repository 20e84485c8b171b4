package dev.ingot.runtime.schedule;

/** Memory that steps read or write. It gets an address when a plan is bound. */
public sealed interface Storage permits Temporary, Constant, Scratch {
  long bytes();
}
