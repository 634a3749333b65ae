package dev.sluice.generated.design;

import java.io.Serializable;
import java.util.List;

/** One source, with jobs that share neither channels nor buffers. */
public record Design(String source, Settings settings, List<Job> jobs) implements Serializable {}
