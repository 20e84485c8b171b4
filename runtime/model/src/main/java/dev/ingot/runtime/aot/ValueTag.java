package dev.ingot.runtime.aot;

/** What precedes each value that a {@link ValueWriter} writes. */
enum ValueTag {
  NULL,
  BOOLEAN,
  INT,
  LONG,
  FLOAT,
  DOUBLE,
  /** The number of an earlier value. Those with the tags below are numbered as they end. */
  REFERENCE,
  STRING,
  BYTES,
  LIST,
  /** A map from strings. */
  MAP,
  CLASS,
  ENUM,
  RECORD,
  SIZE,
  DIMS,
  TENSOR,
  TEMPORARY
}
