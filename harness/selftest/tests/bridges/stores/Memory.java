import static java.nio.charset.StandardCharsets.UTF_8;

import cachetest.Cachetest;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;

/** A noisy store that is lawful but for the flaw that its argument names. */
final class Memory {
  private static String flaw;

  private record Row(byte[] value, long expires) {}

  private static class Cache implements Cachetest.Store {
    final Map<String, Row> rows = new HashMap<>();

    Cache(Cachetest.Space space) throws IOException {
      System.out.println("opening " + space.name());
      if (space.target() != null) {
        throw new IOException("no route to " + space.target());
      }
    }

    @Override
    public synchronized byte[] get(byte[] key, long now) {
      if (flaw.equals("crashes")) {
        throw new AssertionError("lost my marbles");
      }
      Row row = rows.get(HexFormat.of().formatHex(key));
      return row != null && now < row.expires() ? row.value() : null;
    }

    @Override
    public synchronized void set(byte[] key, byte[] value, long expires) throws Exception {
      if (flaw.equals("fails")) {
        throw new IOException("disk on fire, with " + Cachetest.timeoutMs() / 60000 + "m0s to go");
      } else if (flaw.equals("full")) {
        throw new Cachetest.Full();
      }
      byte[] kept = flaw.equals("keeps-buffer") ? value : value.clone();
      rows.put(HexFormat.of().formatHex(key), new Row(kept, expires));
    }

    @Override
    public synchronized void delete(byte[] key) {
      rows.remove(HexFormat.of().formatHex(key));
    }

    @Override
    public void close() {
      System.out.println("closing");
    }
  }

  private static class Whole extends Cache {
    Whole(Cachetest.Space space) throws IOException {
      super(space);
    }

    @Override
    public synchronized boolean add(byte[] key, byte[] value, long expires, long now)
        throws Exception {
      if (get(key, now) != null) {
        return false;
      }
      if (flaw.equals("races")) {
        wait(1);
      }
      set(key, value, expires);
      return true;
    }

    @Override
    public synchronized boolean deleteIf(byte[] key, byte[] value) {
      byte[] held = get(key, 0);
      boolean holds = held != null && (Arrays.equals(held, value) || flaw.equals("any-owner"));
      if (holds) {
        delete(key);
      }
      return holds;
    }

    @Override
    public synchronized void prune(long now) {
      rows.values().removeIf(row -> row.expires() <= now);
    }
  }

  private record Lock(Cachetest.Space space) implements Cachetest.Store {
    @Override
    public boolean add(byte[] key, byte[] value, long expires, long now) {
      return false;
    }

    @Override
    public boolean deleteIf(byte[] key, byte[] value) {
      return false;
    }

    @Override
    public boolean extend(byte[] key, byte[] value, long expires, long now) {
      return false;
    }
  }

  private static class Echo extends Cache {
    Echo(Cachetest.Space space) throws IOException {
      super(space);
    }

    @Override
    public boolean extend(byte[] key, byte[] value, long expires, long now) throws IOException {
      String row = new String(key, UTF_8) + " " + new String(value, UTF_8);
      throw new IOException("extend " + row + " " + expires + " " + now);
    }

    @Override
    public boolean touch(byte[] key, long expires, long now) {
      return expires == Cachetest.NEVER;
    }

    @Override
    public long increment(byte[] key, long by, long expires, long now) {
      return by + expires - now;
    }

    @Override
    public void clear() throws IOException {
      throw new IOException("clear");
    }
  }

  public static void main(String[] arguments) throws Exception {
    flaw = arguments[0];
    System.err.println("starting");
    Cachetest.Options options = new Cachetest.Options();
    options.name = "noisy";
    options.maxValueSize = 70000;
    options.synced = options.forever = options.textKeys = flaw.equals("echo");
    options.drop = space -> System.out.println("dropping " + space.dir() + "/" + space.name());
    Map<String, Class<? extends Cachetest.Store>> kinds =
        Map.of("partial", Cache.class, "lock", Lock.class, "echo", Echo.class);
    Cachetest.serve(kinds.getOrDefault(flaw, Whole.class), options);
  }
}
