package dev.sluice.internal.compiler.transform.fusion;

import java.util.List;

/**
 * What a step is a part of.
 *
 * @param members the driver, and then the stages that are fused into it
 * @param kept the layers that earlier kernels compute
 * @param source the size of the stages' code
 */
record Setting(
    List<Member> members,
    List<Member.End> rings,
    List<Layer> kept,
    List<Fusion.Alias> aliases,
    long source) {}
