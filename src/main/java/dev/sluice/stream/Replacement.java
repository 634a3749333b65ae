package dev.sluice.stream;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A new file that takes the place of another in one step. Nobody can read it who could not read
 * that one.
 */
final class Replacement implements AutoCloseable {
  private final Path target;
  private final Path partial;
  private final @Nullable PosixFileAttributes old;
  private final FileChannel channel;

  Replacement(Path file) throws IOException {
    boolean exists = Files.exists(file);
    target = exists ? file.toRealPath() : file;
    partial = target.resolveSibling(target.getFileName() + "." + UUID.randomUUID() + ".part");
    PosixFileAttributeView view =
        exists ? Files.getFileAttributeView(target, PosixFileAttributeView.class) : null;
    old = view == null ? null : view.readAttributes();
    Set<StandardOpenOption> options =
        Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    channel =
        old == null
            ? FileChannel.open(partial, options)
            : FileChannel.open(
                partial,
                options,
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }

  FileChannel channel() {
    return channel;
  }

  void commit() throws IOException {
    channel.close();
    if (old != null) {
      takeOver(old);
    }
    Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
  }

  private void takeOver(PosixFileAttributes wanted) throws IOException {
    PosixFileAttributeView view = Files.getFileAttributeView(partial, PosixFileAttributeView.class);
    Set<PosixFilePermission> permissions = new HashSet<>(wanted.permissions());
    try {
      view.setGroup(wanted.group());
      view.setOwner(wanted.owner());
    } catch (FileSystemException e) {
      // Not every user may give a file away, and another group must not gain the old one's rights.
      if (!view.readAttributes().group().equals(wanted.group())) {
        permissions.removeAll(PosixFilePermissions.fromString("---rwx---"));
      }
    }
    if (!view.readAttributes().permissions().equals(permissions)) {
      view.setPermissions(permissions);
    }
  }

  /** Deletes the new file, unless it has taken its place. */
  @Override
  public void close() throws IOException {
    try {
      channel.close();
    } finally {
      Files.deleteIfExists(partial);
    }
  }
}
