package dev.sluice.type;

import java.time.Duration;
import java.util.List;

/**
 * A report of how kernels run, and why. A <i>channel stage</i> is a kernel that uses channels.
 * {@code toString} returns a readable version. Immutable. Only Sluice implements it, and may add
 * methods.
 */
public interface Plan {
  /** The way in which a kernel runs. Later releases may add constants. */
  enum Form {
    /** The driver runs the kernel with its own features. */
    NATIVE,
    /** The kernel runs over its usual range, and Sluice supplies a feature that it uses. */
    FALLBACK,
    /** The stage runs in a single work-item. */
    SERIAL,
    /**
     * The stage runs in many work-items. Each takes one iteration or a range of iterations, or the
     * stage runs as real work-groups.
     */
    PARALLEL
  }

  /**
   * One kernel. Its counts cover the launches so far that used the {@linkplain Fallback fallback}
   * for channels.
   */
  interface Stage {
    /** Returns the kernel's name. */
    String kernel();

    /** Returns how it runs. */
    Form form();

    /** Returns why it runs in that form. */
    String reason();

    /**
     * Returns the name of the device on which it last ran. A serial stage may have run on the CPU
     * although you opened a GPU.
     */
    String device();

    /**
     * Returns the time that the device spent on this stage and on those of {@link #timedWith} in
     * the latest launch. It is zero without profiling, and for a kernel that does not use the
     * fallback for channels.
     */
    Duration time();

    /** Returns the other stages that ran in the same command, and so share its {@link #time}. */
    List<String> timedWith();

    /**
     * Returns how many ranges of its iterations had to run again in its latest launch, because they
     * started from a wrong guess at the state.
     */
    long failedSeams();

    /** Returns how often it had to wait for an empty channel. */
    long emptyStalls();

    /** Returns how often it had to wait for a full channel. */
    long fullStalls();
  }

  /**
   * One channel, or one element of a channel array. Its counts cover all launches so far, and are 0
   * if the driver runs the channel.
   */
  interface Channel {
    /** Returns the name, with its indexes. */
    String name();

    /** Returns the kernels that may write it. The list is empty if the host writes it. */
    List<String> writers();

    /** Returns the kernels that may read it. The list is empty if the host reads it. */
    List<String> readers();

    /** Returns the declared depth. */
    long depth();

    /** Returns whether its traffic and fill are measured. They are not if the driver runs it. */
    boolean isCounted();

    /** Returns the number of elements that were written. */
    long traffic();

    /** Returns the number of elements that it held when the plan was made. */
    long fill();

    /**
     * Returns the largest number of elements that it has held. That is 0 if Sluice merged its
     * writer and its reader into one kernel.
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
