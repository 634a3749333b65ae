package dev.sluice.internal.compiler.source;

import dev.sluice.error.BuildException;
import dev.sluice.error.UsageException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The text of one file, with line ends as {@code \n}, and with its trigraphs replaced. */
public final class SourceFile {
  private static final String SHIPPED = "kernels/sluice/";
  private static final Pattern TRIGRAPH = Pattern.compile("\\?\\?([=/'()!<>-])");

  private final String name;
  private final @Nullable Path folder;
  private final boolean onClassPath;
  private final String text;
  private final int[] lineStarts;

  private SourceFile(String name, @Nullable Path folder, boolean onClassPath, String text) {
    if (text.length() > Limits.SOURCE_BYTES) {
      throw tooLarge(name);
    }
    this.name = name;
    this.folder = folder;
    this.onClassPath = onClassPath;
    String plain =
        (text.startsWith("\uFEFF") ? text.substring(1) : text)
            .replace("\r\n", "\n")
            .replace('\r', '\n');
    this.text = withoutTrigraphs(plain);
    lineStarts = lineStarts(this.text);
  }

  private static String withoutTrigraphs(String text) {
    return !text.contains("??")
        ? text
        : TRIGRAPH
            .matcher(text)
            .replaceAll(found -> "\\" + "#\\^[]|{}~".charAt("=/'()!<>-".indexOf(found.group(1))));
  }

  private static int[] lineStarts(String text) {
    int[] starts = new int[1];
    int count = 1;
    for (int end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) {
      starts = count < starts.length ? starts : Arrays.copyOf(starts, 2 * count);
      starts[count++] = end + 1;
    }
    return Arrays.copyOf(starts, count);
  }

  public static SourceFile of(String name, String text) {
    return new SourceFile(name, null, false, text);
  }

  public static SourceFile read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return new SourceFile(
          file.toString(), file.resolveSibling(""), false, decode(file.toString(), in));
    } catch (IOException e) {
      throw new UsageException(
          "cannot read "
              + file
              + ": "
              + (e instanceof NoSuchFileException ? "there is no such file" : e.toString()));
    }
  }

  /** Looks in the thread's context class loader, then in Sluice's own. */
  public static Optional<SourceFile> resource(String name) {
    String path = name.startsWith("/") ? name.substring(1) : name;
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    InputStream found = context == null ? null : context.getResourceAsStream(path);
    try (InputStream in =
        found != null ? found : SourceFile.class.getResourceAsStream("/" + path)) {
      return in == null
          ? Optional.empty()
          : Optional.of(new SourceFile(path, null, true, decode(path, in)));
    } catch (IOException e) {
      throw new UsageException("cannot read the resource " + name + ": " + e);
    }
  }

  /** Returns OpenCL C that Sluice ships. */
  public static SourceFile shipped(String name) {
    return resource(SHIPPED + name).orElseThrow();
  }

  public boolean isShipped() {
    return onClassPath && name.startsWith(SHIPPED);
  }

  /** Returns the file that {@code #include "relative"} finds beside this one. */
  public Optional<SourceFile> sibling(String relative) {
    if (onClassPath) {
      return resource(
          Path.of(name).resolveSibling(relative).normalize().toString().replace('\\', '/'));
    }
    return inFolder(folder == null ? Path.of("") : folder, relative);
  }

  public static Optional<SourceFile> inFolder(Path folder, String relative) {
    Path file = folder.resolve(relative.replace('\\', '/'));
    return Files.isRegularFile(file) ? Optional.of(read(file)) : Optional.empty();
  }

  /** Returns a name that is the same however the file was reached. */
  public String identity() {
    try {
      return folder == null ? name : Path.of(name).toRealPath().toString();
    } catch (IOException e) {
      return name;
    }
  }

  private static String decode(String name, InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(Limits.SOURCE_BYTES + 1);
    if (bytes.length > Limits.SOURCE_BYTES) {
      throw tooLarge(name);
    }
    if (bytes.length >= 2) {
      // Source starts with a byte-order mark, or with an ASCII character,
      // whose other byte is zero in UTF-16.
      if ((bytes[0] == -1 && bytes[1] == -2) || (bytes[0] != 0 && bytes[1] == 0)) {
        return new String(bytes, StandardCharsets.UTF_16LE);
      }
      if ((bytes[0] == -2 && bytes[1] == -1) || (bytes[0] == 0 && bytes[1] != 0)) {
        return new String(bytes, StandardCharsets.UTF_16BE);
      }
    }
    try {
      return StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      int mark = bytes.length >= 3 && bytes[0] == (byte) 0xEF && bytes[1] == (byte) 0xBB ? 3 : 0;
      return new String(bytes, mark, bytes.length - mark, Charset.forName("windows-1252"));
    }
  }

  private static BuildException tooLarge(String name) {
    return new BuildException(
        name
            + " is larger than the limit of "
            + (Limits.SOURCE_BYTES >> 20)
            + " MiB for a source file",
        List.of());
  }

  public String name() {
    return name;
  }

  public String text() {
    return text;
  }

  public Position at(int offset) {
    int found = Arrays.binarySearch(lineStarts, offset);
    int index = found >= 0 ? found : -found - 2;
    return new Position(this, index + 1, offset - lineStarts[index] + 1);
  }

  /** Is quicker where the offset may still lie on a known line. */
  Position at(int offset, int line) {
    return line == lineStarts.length || offset < lineStarts[line]
        ? new Position(this, line, offset - lineStarts[line - 1] + 1)
        : at(offset);
  }

  /** Returns the text of a line, counted from 1, or nothing for a line that the file lacks. */
  public String line(int number) {
    if (number < 1 || number > lineStarts.length) {
      return "";
    }
    return text.substring(
        lineStarts[number - 1],
        number < lineStarts.length ? lineStarts[number] - 1 : text.length());
  }
}
