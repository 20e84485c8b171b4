/** Golden files, which hold a model beside the graph that it is expected to become. */
@NullMarked
package dev.ingot.compiler.golden;

import org.jspecify.annotations.NullMarked;
