/** The Gradle plugin {@code dev.ingot}, which turns a folder of models into typed classes. */
@NullMarked
package dev.ingot.gradle;

import org.jspecify.annotations.NullMarked;
