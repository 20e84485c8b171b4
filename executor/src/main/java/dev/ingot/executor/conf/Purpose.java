package dev.ingot.executor.conf;

/** What a job is for: its {@code score} block or its {@code train} block. */
public sealed interface Purpose permits ScoreSettings, TrainSettings {}
