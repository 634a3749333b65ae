package dev.sluice.internal.compiler.ast;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.Driver;
import dev.sluice.internal.compiler.preprocess.Preprocessor;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.Parser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Asks clang, which shares no code with Sluice, about many lines of OpenCL C at once. */
final class Clang {
  static final Path HEADERS = Path.of("/usr/lib/llvm-15/lib/clang");
  private static final String FAILED = "static assertion|static_assert";

  private final Path folder;
  private final List<String> flags;

  Clang(Path folder, String... flags) {
    assumeTrue(Files.exists(Path.of("/usr/bin/clang-15")));
    this.folder = folder;
    this.flags = List.of(flags);
  }

  static Unit parse(String source) {
    return Parser.parse(
        Preprocessor.run(SourceFile.of("a.cl", source), Map.of(), List.of()).tokens());
  }

  static List<String> words(String text) {
    return List.of(text.strip().split("\\s+"));
  }

  static <T> T any(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  static String asserted(String claim) {
    return "_Static_assert(" + claim + ", \"\");";
  }

  /** Fails if an assertion does not hold, and returns the indexes of the lines that are legal. */
  List<Integer> confirm(String head, List<String> lines, String tail) {
    Map<Integer, String> errors = errors(head, lines, tail);
    Pattern failed = Pattern.compile(FAILED);
    assertThat(
            errors.keySet().stream()
                .filter(line -> failed.matcher(errors.get(line)).find())
                .map(lines::get)
                .limit(20))
        .isEmpty();
    return IntStream.range(0, lines.size()).filter(i -> !errors.containsKey(i)).boxed().toList();
  }

  /** Returns the first error of each line that has one, by the line's index. */
  Map<Integer, String> errors(String head, List<String> lines, String tail) {
    String log =
        run(
                "#define SAME(T, ...) __builtin_types_compatible_p(__typeof__(__VA_ARGS__), T)\n"
                    + head
                    + "\n#line 1 \"lines\"\n"
                    + String.join("\n", lines)
                    + "\n#line 1 \"tail\"\n"
                    + tail,
                "-fsyntax-only")
            .err();
    assertThat(log.lines().filter(line -> line.contains("error:") && !line.startsWith("lines:")))
        .isEmpty();
    Map<Integer, String> errors = new TreeMap<>();
    Pattern.compile("(?m)^lines:(\\d+):\\d+: error: (.*)")
        .matcher(log)
        .results()
        .forEach(found -> errors.putIfAbsent(Integer.parseInt(found.group(1)) - 1, found.group(2)));
    return errors;
  }

  /** Compiles a source, and returns the bytes of each section of the object file by its name. */
  Map<String, byte[]> sections(String source) throws IOException {
    Path object = folder.resolve("a.o");
    Driver.Exit exit = run(source, "-c", "-fdata-sections", "-o", object.toString());
    assertThat(exit.status()).as(exit.err()).isZero();
    byte[] bytes = Files.readAllBytes(object);
    ByteBuffer elf = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    int headers = elf.getInt(0x28);
    int names = elf.getInt(headers + 64 * elf.getShort(0x3e) + 0x18);
    String text = new String(bytes, StandardCharsets.ISO_8859_1);
    Map<String, byte[]> sections = new HashMap<>();
    for (int header = headers; header < headers + 64 * elf.getShort(0x3c); header += 64) {
      int name = names + elf.getInt(header);
      int start = elf.getInt(header + 0x18);
      sections.put(
          text.substring(name, text.indexOf(0, name)),
          Arrays.copyOfRange(bytes, start, start + elf.getInt(header + 0x20)));
    }
    return sections;
  }

  private Driver.Exit run(String source, String... more) {
    List<String> command =
        new ArrayList<>(
            words("clang-15 -w -ferror-limit=0 -fno-caret-diagnostics -fshow-overloads=best"));
    command.addAll(flags);
    command.addAll(List.of(more));
    try {
      command.add(Files.writeString(folder.resolve("a.cl"), source).toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Driver.Exit exit = Driver.run(command, Map.of());
    assertThat(exit.status()).as("clang's exit status").isIn(0, 1);
    return exit;
  }
}
