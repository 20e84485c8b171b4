/** The JIT kernel of an LSTM, a GRU or an RNN. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.jit.recurrent;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
