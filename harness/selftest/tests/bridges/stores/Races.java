import cachetest.Cachetest;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.StampedLock;

/** A store with a sweeper, and with the race or the lawful habit that its argument names. */
public final class Races implements Cachetest.Store {
  private static String variant;

  private record Row(byte[] value, long expires) {}

  private final Map<ByteBuffer, Row> rows = new HashMap<>();
  private final Lock lock =
      is("lawful-queueing") ? new ReentrantLock(true) : new StampedLock().asWriteLock();
  private long latest;
  private volatile boolean isOpen = true;

  /** Starts the sweeper. */
  public Races(Cachetest.Space space) {
    new Thread(() -> {
      while (isOpen) {
        LockSupport.parkNanos(is("left-running") ? 60_000_000_000L : 5_000_000);
        sweep();
      }
    }).start();
  }

  private static boolean is(String name) {
    return variant.equals(name);
  }

  private void acquire() {
    if (!is("lawful-spinning")) {
      lock.lock();
      return;
    }
    while (!lock.tryLock()) {
      Thread.yield();
    }
  }

  private Row look(byte[] key, long now) {
    acquire();
    latest = Math.max(latest, now);
    Row row = rows.get(ByteBuffer.wrap(key));
    lock.unlock();
    return row;
  }

  /** Changes the row only if it is still the one that was seen, unless it is careless. */
  private boolean swap(byte[] bytes, Row seen, Row next, boolean careless) {
    ByteBuffer key = ByteBuffer.wrap(bytes.clone());
    acquire();
    boolean swaps = careless || rows.get(key) == seen;
    if (swaps && next == null) {
      rows.remove(key);
    } else if (swaps) {
      rows.put(key, next);
    }
    lock.unlock();
    return swaps;
  }

  private void sweep() {
    acquire();
    long now = is("wall-sweeper") ? System.currentTimeMillis() : latest;
    Map<ByteBuffer, Row> all = new HashMap<>(rows);
    lock.unlock();
    all.forEach((key, row) -> {
      if (row.expires() <= now) {
        swap(key.array(), row, null, variant.endsWith("sweeper"));
      }
    });
  }

  @Override
  public void close() {
    isOpen = is("left-running");
  }

  @Override
  public byte[] get(byte[] key, long now) {
    Row row = is("unlocked-read") ? rows.get(ByteBuffer.wrap(key)) : look(key, now);
    if (row == null || now < row.expires()) {
      return row == null ? null : row.value();
    }
    if (is("get-clears-later")) {
      byte[] copy = key.clone();
      new Thread(() -> swap(copy, row, null, true)).start();
    } else {
      swap(key, row, null, is("get-clears"));
    }
    return null;
  }

  @Override
  public void set(byte[] key, byte[] value, long expires) {
    swap(key, null, new Row(value.clone(), expires), true);
  }

  @Override
  public boolean add(byte[] key, byte[] value, long expires, long now) {
    Row row = look(key, now);
    if (row != null && now < row.expires()) {
      return false;
    }
    boolean careless = is(row == null ? "add" : "takeover");
    return swap(key, row, new Row(value.clone(), expires), careless)
        || add(key, value, expires, now);
  }

  @Override
  public void delete(byte[] key) {
    swap(key, null, null, true);
  }

  @Override
  public boolean deleteIf(byte[] key, byte[] value) {
    Row row = look(key, 0);
    if (row == null || !Arrays.equals(row.value(), value)) {
      return false;
    }
    return swap(key, row, null, is("delete-if")) || deleteIf(key, value);
  }

  /** Serves the variant. */
  public static void main(String[] arguments) throws Exception {
    variant = arguments[0];
    Cachetest.serve(Races.class, new Cachetest.Options());
  }
}
