/** What rules report: a remark for each rewrite made or missed, and one that proves unsound. */
@NullMarked
package dev.ingot.patterns;

import org.jspecify.annotations.NullMarked;
