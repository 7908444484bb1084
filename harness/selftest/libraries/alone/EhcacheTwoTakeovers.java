import java.util.concurrent.CompletableFuture;
import net.sf.ehcache.Cache;
import net.sf.ehcache.CacheManager;
import net.sf.ehcache.Element;
import net.sf.ehcache.config.CacheConfiguration;
import net.sf.ehcache.config.Configuration;

/** Ehcache 2: two calls of putIfAbsent on an expired element both win. */
public final class EhcacheTwoTakeovers {
  private static volatile boolean rivalCame;
  private static boolean rivalWon;

  /** Exits with 0 if the fault shows. */
  public static void main(String[] arguments) throws InterruptedException {
    Cache cache = new Cache(new CacheConfiguration("cache", 0));
    new CacheManager(new Configuration().updateCheck(false)).addCache(cache);
    Element old = new Element("k", "old") {
      /** Another thread runs just after putIfAbsent has found this element expired. */
      @Override
      public boolean isExpired(CacheConfiguration configuration) {
        boolean isExpired = super.isExpired(configuration);
        if (!rivalCame) {
          rivalCame = true;
          Element rival = new Element("k", "b");
          rivalWon = CompletableFuture.supplyAsync(() -> cache.putIfAbsent(rival)).join() == null;
        }
        return isExpired;
      }
    };
    old.setTimeToLive(1);
    cache.put(old);
    Thread.sleep(1100);
    boolean won = cache.putIfAbsent(new Element("k", "a")) == null;
    System.exit(won && rivalWon ? 0 : 1); // expected one winner
  }
}
