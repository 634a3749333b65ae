package dev.sluice.type;

import java.time.Duration;
import java.util.List;

/**
 * How kernels run, and why. Its {@code toString} is a report for people. Immutable. Only Sluice
 * implements it, and may add methods.
 */
public interface Plan {
  /** The way in which a kernel runs. Later releases may add constants. */
  enum Form {
    /** As the driver runs it. */
    NATIVE,
    /** As a range of work-items, with features that Sluice supplies. */
    FALLBACK,
    /** As a channel stage inside one work-item. */
    SERIAL,
    /**
     * As a channel stage with many work-items: for its iterations, for chunks of them, or as its
     * own work-groups.
     */
    PARALLEL
  }

  /** One kernel. The counts cover the fallback's launches of it so far. */
  interface Stage {
    /** Returns the kernel's name. */
    String kernel();

    /** Returns how it runs. */
    Form form();

    /** Returns why it runs so. */
    String reason();

    /**
     * Returns the name of the device on which it ran last. Beside a GPU, that of a serial stage may
     * be the CPU.
     */
    String device();

    /**
     * Returns the time that the device spent on a channel stage of the fallback in its latest
     * launch, together with the stages of {@link #timedWith}. It is measured only under profiling,
     * and is zero otherwise.
     */
    Duration time();

    /**
     * Returns the other stages that ran in one command with it, and whose time cannot be told from
     * its own.
     */
    List<String> timedWith();

    /**
     * Returns how many of its chunks started from a wrong guess in its latest launch, and so ran
     * again.
     */
    long failedSeams();

    /** Returns how often it had to wait for an empty channel. */
    long emptyStalls();

    /** Returns how often it had to wait for a full channel. */
    long fullStalls();
  }

  /**
   * One channel, or one element of a channel array. The counts cover the fallback's launches so
   * far, and are 0 natively.
   */
  interface Channel {
    /** Returns the name, with its indexes. */
    String name();

    /** Returns the kernels that may write it. There is none if the host does. */
    List<String> writers();

    /** Returns the kernels that may read it. There is none if the host does. */
    List<String> readers();

    /** Returns the number of elements that its declaration lets it hold. */
    long depth();

    /** Returns whether its traffic and its fill are measured, which they are not natively. */
    boolean isCounted();

    /** Returns the number of elements that were written. */
    long traffic();

    /** Returns the number of elements that it held when the plan was made. */
    long fill();

    /**
     * Returns the most elements that it held at once. That is 0 for a channel that was fused away.
     */
    long highestFill();
  }

  /** Returns the kernels, with the autorun kernels that they are connected to. */
  List<Stage> stages();

  /** Returns the channels that the kernels use. */
  List<Channel> channels();

  /** Returns the graph of kernels and channels in Graphviz's DOT language. */
  String toDot();
}
