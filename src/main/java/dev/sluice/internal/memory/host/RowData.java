package dev.sluice.internal.memory.host;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The rows of a 2-D Java array, one after another on the device. */
public final class RowData implements HostData {
  private final List<HostData> rows = new ArrayList<>();
  private final int grain;
  private final long rowBytes;

  public RowData(ElementType<?> type, Object[] arrays) {
    grain = type.bytes();
    for (Object row : requireNonNull(arrays, "the array of rows is null")) {
      if (row == null) {
        throw new UsageException("row " + rows.size() + " is null");
      }
      HostData data = HostData.of(type, row);
      if (!rows.isEmpty() && data.bytes() != rows.get(0).bytes()) {
        throw new UsageException(
            "the rows must be equally long, but row 0 has "
                + rows.get(0).bytes() / grain
                + " "
                + type
                + " and row "
                + rows.size()
                + " has "
                + data.bytes() / grain);
      }
      rows.add(data);
    }
    rowBytes = rows.isEmpty() ? 0 : rows.get(0).bytes();
  }

  @Override
  public void validate() {
    rows.forEach(HostData::validate);
  }

  @Override
  public long bytes() {
    return rowBytes * rows.size();
  }

  @Override
  public int grain() {
    return grain;
  }

  @Override
  public void encode(long offset, ByteBuffer window) {
    copy(offset, window, true);
  }

  @Override
  public void decode(long offset, ByteBuffer window) {
    copy(offset, window, false);
  }

  private void copy(long offset, ByteBuffer window, boolean toDevice) {
    for (int done = 0; done < window.limit(); ) {
      HostData row = rows.get((int) ((offset + done) / rowBytes));
      long start = (offset + done) % rowBytes;
      ByteBuffer part = window.slice(done, (int) Math.min(rowBytes - start, window.limit() - done));
      if (toDevice) {
        row.encode(start, part);
      } else {
        row.decode(start, part);
      }
      done += part.limit();
    }
  }
}
