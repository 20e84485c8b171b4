/**
 * Hugging Face's tokenizers, through the native library in DJL's jar. It knows nothing of models.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.tokenizer;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
