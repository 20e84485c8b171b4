package dev.ingot.compiler.folder;

import java.util.Optional;

/**
 * What a build says of one model.
 *
 * @param file the model's path, from the folder of models on
 */
public record ModelEntry(String file, Optional<String> className, BuildSettings settings) {}
