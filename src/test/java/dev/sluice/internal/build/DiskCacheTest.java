package dev.sluice.internal.build;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The cache never gives what it was not given. */
class DiskCacheTest {
  @TempDir Path folder;

  @Test
  void aDamagedEntryIsAMiss() throws IOException {
    DiskCache cache = new DiskCache(folder, 1000);
    cache.put("key", () -> new byte[] {1, 2, 3});
    assertThat(cache.get("key").orElseThrow()).containsExactly(1, 2, 3);
    assertThat(cache.get("other")).isEmpty();
    Path entry = folder.toFile().listFiles()[0].toPath();
    Files.write(entry, Arrays.copyOf(Files.readAllBytes(entry), 34));
    assertThat(cache.get("key")).isEmpty();
  }

  @Test
  void itStaysWithinItsSize() {
    DiskCache cache = new DiskCache(folder, 1000);
    IntStream.range(0, 20).forEach(i -> cache.put("key" + i, () -> new byte[200]));
    assertThat(Stream.of(folder.toFile().listFiles()).mapToLong(File::length).sum())
        .isBetween(200L, 1000L);
  }

  @Test
  void aFolderThatOthersCanWriteIsNotUsed() throws IOException {
    DiskCache cache = new DiskCache(folder, 1000);
    cache.put("key", () -> new byte[1]);
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertThat(cache.get("key")).isEmpty();
  }

  @Test
  void anUnwritableCacheCostsOnlyTheWork() throws IOException {
    assertThat(
            new DiskCache(Files.createFile(folder.resolve("file")).resolve("below"), 1000)
                .text("key", () -> "found"))
        .isEqualTo("found");
  }
}
