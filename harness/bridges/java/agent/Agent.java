package cachetest.agent;

import cachetest.Pauses;
import java.lang.instrument.Instrumentation;
import java.util.Map;
import java.util.Set;

/** Given to java by -javaagent, lets the kit pause the store. */
public final class Agent {
  private Agent() {}

  /** Does nothing in a process that will not be asked to pause. */
  public static void premain(String options, Instrumentation instrumentation) {
    if (System.getenv("CACHETEST_PAUSES") == null) {
      return;
    }
    instrumentation.redefineModule(Object.class.getModule(), Set.of(),
        Map.of("jdk.internal.org.objectweb.asm", Set.of(Agent.class.getModule())), Map.of(),
        Set.of(), Map.of());
    Pauses.enable();
    instrumentation.addTransformer(new Points());
  }
}
