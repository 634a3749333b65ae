package dev.sluice.internal.build;

import dev.sluice.error.DriverException;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps what is slow to find out, such as binaries. It is disposable: any trouble with it costs
 * only the work again.
 */
public final class DiskCache {
  private static final Logger LOG = LoggerFactory.getLogger(DiskCache.class);
  private static final long MOST_BYTES = 256L << 20;
  private static final String SUFFIX = ".entry";
  private static final String VERSION =
      String.valueOf(DiskCache.class.getPackage().getImplementationVersion());
  private static final int DIGEST_BYTES = 32;

  private final Path folder;
  private final long mostBytes;

  DiskCache(Path folder, long mostBytes) {
    this.folder = folder;
    this.mostBytes = mostBytes;
  }

  /**
   * Returns the cache in the folder that the property {@code sluice.cache} or the variable {@code
   * SLUICE_CACHE} names, or in the user's own.
   */
  public static DiskCache standard() {
    Path home =
        folder(System.getenv("XDG_CACHE_HOME"))
            .orElseGet(() -> Path.of(System.getProperty("user.home"), ".cache"));
    return new DiskCache(
        folder(System.getProperty("sluice.cache"))
            .or(() -> folder(System.getenv("SLUICE_CACHE")))
            .orElse(home.resolve("sluice").resolve("binaries")),
        MOST_BYTES);
  }

  private static Optional<Path> folder(@Nullable String name) {
    return name == null || name.isBlank() ? Optional.empty() : Optional.of(Path.of(name));
  }

  private Path file(String key) {
    return folder.resolve(HexFormat.of().formatHex(digest(key, new byte[0])) + SUFFIX);
  }

  /**
   * An entry is a digest of its key and content, and then the content. A damaged binary would end
   * the process.
   */
  Optional<byte[]> get(String key) {
    Path file = file(key);
    try {
      if (!Files.isRegularFile(file) || Files.size(file) > mostBytes || !isPrivate()) {
        return Optional.empty();
      }
      byte[] entry = Files.readAllBytes(file);
      byte[] content =
          Arrays.copyOfRange(entry, Math.min(DIGEST_BYTES, entry.length), entry.length);
      Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
      return Arrays.equals(Arrays.copyOf(entry, DIGEST_BYTES), digest(key, content))
          ? Optional.of(content)
          : Optional.empty();
    } catch (IOException e) {
      LOG.debug("cannot read {}", file, e);
      return Optional.empty();
    }
  }

  void put(String key, Supplier<byte[]> content) {
    try {
      Files.createDirectories(
          folder,
          isPosix()
              ? new FileAttribute<?>[] {
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"))
              }
              : new FileAttribute<?>[0]);
      if (isPrivate()) {
        byte[] bytes = content.get();
        Path temporary = Files.createTempFile(folder, "new", SUFFIX);
        Files.write(
            temporary,
            ByteBuffer.allocate(DIGEST_BYTES + bytes.length)
                .put(digest(key, bytes))
                .put(bytes)
                .array());
        Files.move(temporary, file(key), StandardCopyOption.ATOMIC_MOVE);
        trim();
      }
    } catch (IOException | UncheckedIOException | DriverException e) {
      LOG.debug("cannot write to {}", folder, e);
    }
  }

  String text(String key, Supplier<String> find) {
    return get(key)
        .map(bytes -> new String(bytes, StandardCharsets.UTF_8))
        .orElseGet(
            () -> {
              String found = find.get();
              put(key, () -> found.getBytes(StandardCharsets.UTF_8));
              return found;
            });
  }

  private boolean isPosix() {
    return folder.getFileSystem().supportedFileAttributeViews().contains("posix");
  }

  /** Whoever can write to the folder could make this process run their code. */
  private boolean isPrivate() throws IOException {
    if (!isPosix()) {
      return true;
    }
    PosixFileAttributes attributes = Files.readAttributes(folder, PosixFileAttributes.class);
    // A container's user may have a number and no name, but on Linux it owns its process.
    Path process = Path.of("/proc/self");
    return (Files.exists(process)
            ? attributes.owner().equals(Files.getOwner(process))
            : attributes.owner().getName().equals(System.getProperty("user.name")))
        && Collections.disjoint(
            attributes.permissions(),
            Set.of(PosixFilePermission.GROUP_WRITE, PosixFilePermission.OTHERS_WRITE));
  }

  /** Deletes the entries that were used longest ago. */
  private void trim() throws IOException {
    Map<File, Long> used = new HashMap<>();
    try (Stream<Path> files = Files.list(folder)) {
      files
          .filter(file -> file.toString().endsWith(SUFFIX))
          .forEach(file -> used.put(file.toFile(), file.toFile().lastModified()));
    }
    long total = 0;
    for (Map.Entry<File, Long> entry :
        used.entrySet().stream()
            .sorted(Map.Entry.<File, Long>comparingByValue().reversed())
            .toList()) {
      total += entry.getKey().length();
      if (total > mostBytes) {
        Files.deleteIfExists(entry.getKey().toPath());
      }
    }
  }

  private static byte[] digest(String key, byte[] content) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      digest.update((VERSION + "\n" + key).getBytes(StandardCharsets.UTF_8));
      return digest.digest(content);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java runtime has SHA-256", e);
    }
  }
}
