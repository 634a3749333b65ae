package dev.sluice.generated.design;

import java.io.Serializable;

/**
 * How a design is built and run.
 *
 * @param options the options of the build
 * @param eagerChunks whether even short streams run in chunks
 * @param checked whether accesses are checked against their bounds
 */
public record Settings(String options, boolean eagerChunks, boolean checked)
    implements Serializable {}
