/** Reading a picture's text, with PaddleOCR's three models. */
@NullMarked
package dev.ingot.samples.ocr;

import org.jspecify.annotations.NullMarked;
