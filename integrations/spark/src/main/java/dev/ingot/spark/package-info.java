/**
 * Ingot on Apache Spark: {@link dev.ingot.spark.SparkModel} for Datasets, and the cluster of {@code
 * ingot job --spark}.
 */
@NullMarked
package dev.ingot.spark;

import org.jspecify.annotations.NullMarked;
