import cachetest.Cachetest;
import java.nio.ByteBuffer;
import net.sf.ehcache.Cache;
import net.sf.ehcache.CacheManager;
import net.sf.ehcache.Element;
import net.sf.ehcache.config.CacheConfiguration;
import net.sf.ehcache.config.Configuration;

/** Ehcache 2 on the heap, with no bound on its size. */
public final class EhcacheStore implements Cachetest.Store {
  // Its check for updates would connect to its maker.
  private static final CacheManager MANAGER =
      new CacheManager(new Configuration().updateCheck(false));

  private final Cache cache;

  public EhcacheStore(Cachetest.Space space) {
    cache = new Cache(new CacheConfiguration(space.name(), 0));
    MANAGER.addCache(cache);
  }

  private static ByteBuffer copy(byte[] lent) {
    return ByteBuffer.wrap(lent.clone());
  }

  /** A time to live is whole seconds in an int, and 0 is forever. */
  private static Element element(byte[] key, byte[] value, long expires) {
    Element element = new Element(copy(key), copy(value));
    element.setTimeToLive(Math.max((int) Math.ceil(millisUntil(expires) / 1000.0), 1));
    return element;
  }

  private static long millisUntil(long expires) {
    return expires - System.currentTimeMillis();
  }

  @Override
  public byte[] get(byte[] key, long now) {
    Element element = cache.get(copy(key));
    return element == null ? null : ((ByteBuffer) element.getObjectValue()).array();
  }

  @Override
  public void set(byte[] key, byte[] value, long expires) {
    if (millisUntil(expires) > 0) {
      cache.put(element(key, value, expires));
    } else {
      delete(key);
    }
  }

  @Override
  public boolean add(byte[] key, byte[] value, long expires, long now) {
    return cache.putIfAbsent(element(key, value, expires)) == null;
  }

  @Override
  public void delete(byte[] key) {
    cache.remove(copy(key));
  }

  @Override
  public boolean deleteIf(byte[] key, byte[] value) {
    return cache.removeElement(new Element(copy(key), copy(value)));
  }

  @Override
  public void close() {
    MANAGER.removeCache(cache.getName());
  }

  /** Serves the kit. */
  public static void main(String[] arguments) throws Exception {
    Cachetest.Options options = new Cachetest.Options();
    options.name = "Ehcache";
    options.ownClock = true;
    options.clockGrainMs = 1000;
    Cachetest.serve(EhcacheStore.class, options);
  }
}
