package dev.ingot.runtime.program;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/**
 * Marks what compiled jars link against, and no one else should call. It changes only with the jar
 * format. On a type it covers the public members, but for those that are marked internal or mention
 * an internal type.
 */
@Documented
@Target({ElementType.TYPE, ElementType.METHOD, ElementType.CONSTRUCTOR, ElementType.FIELD})
public @interface UsedByGeneratedCode {}
