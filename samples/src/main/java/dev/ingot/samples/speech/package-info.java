/** Finding the speech in a recording, with the voice activity detector Silero VAD. */
@NullMarked
package dev.ingot.samples.speech;

import org.jspecify.annotations.NullMarked;
