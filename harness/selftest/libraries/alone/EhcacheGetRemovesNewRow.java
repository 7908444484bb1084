import java.util.concurrent.CompletableFuture;
import net.sf.ehcache.Cache;
import net.sf.ehcache.CacheManager;
import net.sf.ehcache.Element;
import net.sf.ehcache.config.CacheConfiguration;
import net.sf.ehcache.config.Configuration;

/** Ehcache 2: a get of an expired element removes the one that has just replaced it. */
public final class EhcacheGetRemovesNewRow {
  private static boolean wasReplaced;

  /** Exits with 0 if the fault shows. */
  public static void main(String[] arguments) throws InterruptedException {
    Cache cache = new Cache(new CacheConfiguration("cache", 0));
    new CacheManager(new Configuration().updateCheck(false)).addCache(cache);
    Element old = new Element("k", "old") {
      /** Another thread runs just after get has found this element expired. */
      @Override
      public boolean isExpired(CacheConfiguration configuration) {
        boolean isExpired = super.isExpired(configuration);
        CompletableFuture.runAsync(() -> cache.put(new Element("k", "new"))).join();
        wasReplaced = true;
        return isExpired;
      }
    };
    old.setTimeToLive(1);
    cache.put(old);
    Thread.sleep(1100);
    cache.get("k");
    System.exit(wasReplaced && cache.get("k") == null ? 0 : 1); // expected "new"
  }
}
