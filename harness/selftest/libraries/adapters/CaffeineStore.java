import static java.util.concurrent.TimeUnit.MILLISECONDS;

import cachetest.Cachetest;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import java.nio.ByteBuffer;

/** Caffeine, with an expiry for each row and no bound on its size. */
public final class CaffeineStore implements Cachetest.Store {
  /** Equal to any row with the same value, so that remove(key, row) is deleteIf. */
  private record Row(ByteBuffer value, long expires) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Row row && value.equals(row.value);
    }

    @Override
    public int hashCode() {
      return value.hashCode();
    }
  }

  private static final class RowExpiry implements Expiry<ByteBuffer, Row> {
    @Override
    public long expireAfterCreate(ByteBuffer key, Row row, long now) {
      return MILLISECONDS.toNanos(Math.max(row.expires() - System.currentTimeMillis(), 0));
    }

    @Override
    public long expireAfterUpdate(ByteBuffer key, Row row, long now, long left) {
      return expireAfterCreate(key, row, now);
    }

    @Override
    public long expireAfterRead(ByteBuffer key, Row row, long now, long left) {
      return left;
    }
  }

  private final Cache<ByteBuffer, Row> cache =
      Caffeine.newBuilder().expireAfter(new RowExpiry()).build();

  public CaffeineStore(Cachetest.Space space) {}

  private static ByteBuffer copy(byte[] lent) {
    return ByteBuffer.wrap(lent.clone());
  }

  @Override
  public byte[] get(byte[] key, long now) {
    Row row = cache.getIfPresent(copy(key));
    return row == null ? null : row.value().array();
  }

  @Override
  public void set(byte[] key, byte[] value, long expires) {
    cache.put(copy(key), new Row(copy(value), expires));
  }

  @Override
  public boolean add(byte[] key, byte[] value, long expires, long now) {
    return cache.asMap().putIfAbsent(copy(key), new Row(copy(value), expires)) == null;
  }

  @Override
  public void delete(byte[] key) {
    cache.invalidate(copy(key));
  }

  @Override
  public boolean deleteIf(byte[] key, byte[] value) {
    return cache.asMap().remove(copy(key), new Row(copy(value), 0));
  }

  /** Serves the kit. */
  public static void main(String[] arguments) throws Exception {
    Cachetest.Options options = new Cachetest.Options();
    options.name = "Caffeine";
    options.ownClock = true;
    options.clockGrainMs = 2;
    Cachetest.serve(CaffeineStore.class, options);
  }
}
