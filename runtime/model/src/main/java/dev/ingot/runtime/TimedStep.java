package dev.ingot.runtime;

/** A step of a plan, and how long it took in one call. */
public record TimedStep(PlanStep step, long nanos) {}
