package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.bounds.report.Finding;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.driver.Range;
import dev.sluice.type.Diagnostic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A filled record of checked mode, as bounds.cl and debug.cl describe it. */
public final class Report {
  private final String kernel;
  private final CheckTable table;
  private final CheckTable.Site site;
  private final int name;
  private final long index;
  private final long elements;
  private final List<Long> item;

  public Report(String kernel, CheckTable table, ShippedStruct record, ByteBuffer bytes) {
    this.kernel = kernel;
    this.table = table;
    site = table.site(bytes.getInt(record.offset("site")));
    name = bytes.getInt(record.offset("name"));
    index = bytes.getLong(record.offset("index"));
    elements = bytes.getLong(record.offset("elements"));
    item = Stream.of("x", "y", "z").map(field -> bytes.getLong(record.offset(field))).toList();
  }

  /** Only a race needs the launch's range. */
  public String message(Range range) {
    // The algorithms put a prefix before the names in an expression.
    String object = table.name(Finding.numberOf(name)).replaceFirst("^sluice_[A-Z]+_", "");
    String verb = site.writes() ? "writes" : "reads";
    String element =
        "'"
            + object
            + "'"
            + (table.isIndexed(Finding.numberOf(name)) ? " at the index " + index : "");
    String leftOut = "the access was left out; this is the first bad one that was seen";
    return switch (Finding.of(name)) {
      case OUT_OF_BOUNDS ->
          error(
              object.isEmpty()
                  ? verb + " through a null pointer"
                  : verb
                      + " '"
                      + object
                      + "' at the index "
                      + index
                      + ", but its length is "
                      + elements,
              leftOut);
      case MISALIGNED ->
          error(
              verb
                  + (object.isEmpty() ? " memory" : " '" + object + "' at the byte " + index)
                  + " through a pointer that is not aligned to "
                  + elements
                  + " bytes",
              "vloadn and vstoren need only the alignment of one component",
              leftOut);
      case ASSERTION -> error("fails this assertion");
      case LONE_BARRIER ->
          error(
              "has a barrier that only some work-items of a group reach, or that they reach"
                  + " unequally often",
              "every work-item must reach it; put the condition around the reads and writes"
                  + " instead");
      case UNWRITTEN -> error("reads " + element + ", which nothing has written");
      case RACE -> error("has a data race: it " + verb + " " + element) + "\n" + otherAccess(range);
      case DIVISION_BY_ZERO -> error("divides an integer by zero, and uses the result");
      case NAN -> error("makes a NaN of numbers");
      case INFINITY -> error("makes an infinity of finite numbers");
    };
  }

  private String error(String what, String... notes) {
    return site.at()
        .diagnostic(
            Diagnostic.Severity.ERROR,
            "'"
                + kernel
                + "' "
                + what
                + (site.knowsWorkItem() ? ", in the work-item " + text(item) : ""),
            notes)
        .toString();
  }

  private static String text(List<Long> ids) {
    return ids.stream().map(String::valueOf).collect(Collectors.joining(", ", "(", ")"));
  }

  /** The record has the other access's stamp, without its hash. */
  private String otherAccess(Range range) {
    long group = (elements >>> 26) / range.groupItems();
    long member = (elements >>> 26) % range.groupItems();
    List<Long> ids = new ArrayList<>();
    boolean isSameGroup = true;
    for (int d = 0; d < 3; d++) {
      long size = range.groupSize(d);
      long groups = range.groupsAlong(d);
      ids.add(range.start(d) + group % groups * size + member % size);
      isSameGroup &= group % groups == (item.get(d) - range.start(d)) / size;
      group /= groups;
      member /= size;
    }
    int number = (int) (elements & 0xFFF);
    CheckTable.Site other = number == 0 ? null : table.site(number);
    String what =
        "the work-item "
            + text(ids)
            + (other == null ? " uses it" : other.writes() ? " writes it here" : " reads it here")
            + (isSameGroup
                ? ", with no barrier between the two that fences this memory"
                : ", in another work-group, which no barrier orders");
    return other == null
        ? "note: " + what
        : other.at().diagnostic(Diagnostic.Severity.ERROR, what).toString();
  }
}
