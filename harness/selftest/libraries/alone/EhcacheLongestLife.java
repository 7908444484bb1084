import java.time.Duration;
import net.sf.ehcache.Element;

/** Ehcache 2: the longest time to live, short of forever, is 68 years. */
public final class EhcacheLongestLife {
  /** Exits with 0 if the limit shows. */
  public static void main(String[] arguments) {
    Element element = new Element("k", "a");
    element.setTimeToLive(Integer.MAX_VALUE);
    Duration life = Duration.ofMillis(element.getExpirationTime() - System.currentTimeMillis());
    System.exit(life.toDays() / 365 == 68 ? 0 : 1);
  }
}
