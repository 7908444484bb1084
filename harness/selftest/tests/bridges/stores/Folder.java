import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cachetest.Cachetest;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;

/** A shared store with a file for each row, lawful but for the flaw that its argument names. */
record Folder(Cachetest.Space space) implements Cachetest.Store {
  private static String flaw;

  private Path path(byte[] key, String ending) {
    return Path.of(space.dir(), HexFormat.of().formatHex(key) + ending);
  }

  private RandomAccessFile lock() throws IOException {
    RandomAccessFile file = new RandomAccessFile(space.dir() + "/lock", "rw");
    try {
      if (!flaw.equals("no-lock")) {
        file.getChannel().lock();
      }
      return file;
    } catch (IOException error) {
      file.close();
      throw error;
    }
  }

  private byte[] read(byte[] key, long now) throws IOException {
    try {
      byte[] row = Files.readAllBytes(path(key, ""));
      boolean live = row.length >= 8 && now < ByteBuffer.wrap(row).getLong();
      return live ? Arrays.copyOfRange(row, 8, row.length) : null;
    } catch (IOException error) {
      if (error instanceof NoSuchFileException || flaw.equals("hides-errors")) {
        return null;
      }
      throw error;
    }
  }

  private boolean write(byte[] key, byte[] value, long expires) throws IOException {
    Path draft = path(key, flaw.equals("in-place") ? "" : ".new");
    Files.write(draft, ByteBuffer.allocate(8 + value.length).putLong(expires).put(value).array());
    Files.move(draft, path(key, ""), ATOMIC_MOVE);
    return true;
  }

  @Override
  public byte[] get(byte[] key, long now) throws IOException {
    try (RandomAccessFile held = lock()) {
      return read(key, now);
    }
  }

  @Override
  public void set(byte[] key, byte[] value, long expires) throws IOException {
    try (RandomAccessFile held = lock()) {
      write(key, value, expires);
    }
  }

  @Override
  public boolean add(byte[] key, byte[] value, long expires, long now) throws IOException {
    try (RandomAccessFile held = lock()) {
      return read(key, now) == null && write(key, value, expires);
    }
  }

  @Override
  public void delete(byte[] key) throws IOException {
    try (RandomAccessFile held = lock()) {
      Files.deleteIfExists(path(key, ""));
    }
  }

  @Override
  public boolean deleteIf(byte[] key, byte[] value) throws IOException {
    try (RandomAccessFile held = lock()) {
      return Arrays.equals(read(key, 0), value) && Files.deleteIfExists(path(key, ""));
    }
  }

  public static void main(String[] arguments) throws Exception {
    flaw = arguments[0];
    Cachetest.Options options = new Cachetest.Options();
    options.shared = options.durable = true;
    options.concurrent = false; // a file's lock does not keep out the process's other threads
    Cachetest.serve(Folder.class, options);
  }
}
