import java.util.concurrent.CompletableFuture;
import net.sf.ehcache.Cache;
import net.sf.ehcache.CacheManager;
import net.sf.ehcache.Element;
import net.sf.ehcache.config.CacheConfiguration;
import net.sf.ehcache.config.Configuration;

/** Ehcache 2: putIfAbsent gives way to an expired element while another thread reads it. */
public final class EhcacheExpiredRowBlocks {
  /** Exits with 0 if the fault shows. */
  public static void main(String[] arguments) throws InterruptedException {
    Cache cache = new Cache(new CacheConfiguration("cache", 0));
    new CacheManager(new Configuration().updateCheck(false)).addCache(cache);
    Element old = new Element("k", "old");
    old.setTimeToLive(1);
    cache.put(old);
    Thread.sleep(2100);

    cache.acquireReadLockOnKey("k"); // as any read does for a moment
    CompletableFuture<Element> holder =
        CompletableFuture.supplyAsync(() -> cache.putIfAbsent(new Element("k", "new")));
    Thread.sleep(500);
    cache.releaseReadLockOnKey("k");
    System.exit(holder.join() != null ? 0 : 1); // expected null
  }
}
