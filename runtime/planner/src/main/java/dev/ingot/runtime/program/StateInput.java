package dev.ingot.runtime.program;

/**
 * An input that stays in a buffer of the runtime's between calls, and so is not copied in.
 *
 * @param index its place among the inputs
 * @param axis along which the buffer has room to append, or negative if it has none
 * @param widened whether the buffer has as f32 what the input declares as 16-bit floats
 */
public record StateInput(int index, int axis, boolean widened) {}
