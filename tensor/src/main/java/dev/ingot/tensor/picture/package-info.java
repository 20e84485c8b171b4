/**
 * Decodes pictures as a viewer shows them. It needs only the JDK's ImageIO, since it is on the
 * class path of every model.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.tensor.picture;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
