/** Ingot on Apache Spark. {@link dev.ingot.spark.SparkModel} applies a model to a Dataset. */
@NullMarked
package dev.ingot.spark;

import org.jspecify.annotations.NullMarked;
