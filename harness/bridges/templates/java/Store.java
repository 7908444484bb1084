import cachetest.Cachetest;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * A store that keeps every promise: a map behind one lock. Replace its insides with yours. Times
 * are Unix milliseconds.
 */
public final class Store implements Cachetest.Store {
  private record Row(byte[] value, long expires) {}

  private final Map<ByteBuffer, Row> rows = new HashMap<>();

  /** A store on a disk or a server keeps each space apart from all others. */
  public Store(Cachetest.Space space) {}

  @Override
  public synchronized byte[] get(byte[] key, long now) {
    Row row = rows.get(ByteBuffer.wrap(key));
    return row != null && now < row.expires() ? row.value().clone() : null;
  }

  /** Keys and values are only lent, so the store keeps copies. */
  @Override
  public synchronized void set(byte[] key, byte[] value, long expires) {
    rows.put(ByteBuffer.wrap(key.clone()), new Row(value.clone(), expires));
  }

  /** The check and the write are one step, or two callers could both take the lock. */
  @Override
  public synchronized boolean add(byte[] key, byte[] value, long expires, long now) {
    if (get(key, now) != null) {
      return false;
    }
    set(key, value, expires);
    return true;
  }

  @Override
  public synchronized void delete(byte[] key) {
    rows.remove(ByteBuffer.wrap(key));
  }

  @Override
  public synchronized boolean deleteIf(byte[] key, byte[] value) {
    Row row = rows.get(ByteBuffer.wrap(key));
    if (row == null || !Arrays.equals(row.value(), value)) {
      return false;
    }
    delete(key);
    return true;
  }

  /** Set more options when there is more to claim, such as shared or durable. */
  public static void main(String[] arguments) throws Exception {
    Cachetest.Options options = new Cachetest.Options();
    options.name = "@NAME@";
    Cachetest.serve(Store.class, options);
  }
}
