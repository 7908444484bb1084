import static org.junit.Assert.assertEquals;

import org.junit.Test;

/** For JUnit 4, which `make test` runs. */
public final class StoreTest {
  @Test
  public void theStoreKeepsTheContract() throws Exception {
    assertEquals(0, new ProcessBuilder("make", "check").inheritIO().start().waitFor());
  }
}
