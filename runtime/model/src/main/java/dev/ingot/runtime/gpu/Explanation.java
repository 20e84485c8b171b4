package dev.ingot.runtime.gpu;

import java.util.List;

/**
 * What the compiler says of a command of a GPU model.
 *
 * @param command the command's position
 * @param nodes the placed stage's nodes that it covers. For a program on the host, those that the
 *     reasons are about.
 * @param reasons each as {@code topic: text}
 */
public record Explanation(int command, List<String> nodes, List<String> reasons) {}
