package cachetest;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Pauses a store at the points that the agent has put into its classes. */
public final class Pauses {
  private static final int MOST_POINTS = 1024;
  private static final ThreadLocal<Watch> OF_CALL = new ThreadLocal<>();

  /** Those that have points to list, or a pause to come or to end. Its lock covers them all. */
  private static final Map<Long, Watch> LOOKING = new HashMap<>();

  private static volatile boolean isAnyLooking;
  private static volatile boolean readsOptimistically;
  private static boolean isEnabled;
  private static Watch trap; // for whatever runs outside a call

  private Pauses() {}

  /** Follows one call, or the trap, from point to point, and stops where the kit has asked. */
  static final class Watch {
    private final long id;
    private final List<String> points;
    private final String wanted;
    private long toGo;
    private boolean isPaused;
    private MapAccess pausedBefore;

    Watch(long id, boolean traces, String wanted, long nth) {
      this.id = id;
      this.points = traces ? new ArrayList<>() : null;
      this.wanted = wanted;
      this.toGo = nth;
    }

    private boolean stopsAt(String point, MapAccess access) {
      if (points != null && points.size() < MOST_POINTS) {
        points.add(point);
      }
      if (toGo > 0 && (wanted == null || wanted.equals(point)) && --toGo == 0) {
        isPaused = true;
        pausedBefore = access;
        Cachetest.send(Map.of("id", id, "result", "paused", "point", point, "place",
            placeOf(new Throwable())));
      }
      return isPaused;
    }
  }

  /** A call that is about to be made on a map with no lock of its own. */
  private record MapAccess(Object map, boolean writes, Throwable stack) {
    String describe() {
      return (writes ? "a write at " : "a read at ") + placeOf(stack);
    }
  }

  /** For the agent. */
  public static void enable() {
    isEnabled = true;
  }

  /** For the agent. A read that is validated afterwards may lawfully race with a write. */
  public static void noteOptimisticRead() {
    readsOptimistically = true;
  }

  /** A point. */
  public static void at(String point) {
    if (isAnyLooking) {
      reach(point, null);
    }
  }

  /** A point before a call on a map. */
  public static void atMap(Object map, boolean writes) {
    if (isAnyLooking) {
      boolean isPlain = (map instanceof HashMap || map instanceof TreeMap) && !readsOptimistically;
      reach("call", isPlain ? new MapAccess(map, writes, new Throwable()) : null);
    }
  }

  static boolean isEnabled() {
    return isEnabled;
  }

  static void begin(Watch call) {
    OF_CALL.set(call);
    if (call.points != null || call.toGo > 0) {
      look(call);
    }
  }

  /** Returns its points, or null if the kit did not ask for them. */
  static List<String> end(Watch call) {
    if (isAnyLooking) {
      resume(call.id);
    }
    return call.points;
  }

  static void setTrap(Watch next) {
    synchronized (LOOKING) {
      if (trap != null) {
        resume(trap.id);
      }
      trap = next;
      look(next);
    }
  }

  static void resume(long id) {
    synchronized (LOOKING) {
      Watch watch = LOOKING.remove(id);
      if (watch != null) {
        watch.isPaused = false;
        watch.toGo = 0;
        isAnyLooking = !LOOKING.isEmpty();
        LOOKING.notifyAll();
      }
    }
  }

  private static void look(Watch watch) {
    synchronized (LOOKING) {
      LOOKING.put(watch.id, watch);
      isAnyLooking = true;
    }
  }

  private static Watch currentWatch() {
    return OF_CALL.get() != null ? OF_CALL.get() : trap;
  }

  private static void reach(String point, MapAccess access) {
    boolean wasInterrupted = false;
    synchronized (LOOKING) {
      if (access != null) {
        reportRaceWith(access);
      }
      for (Watch watch; (watch = currentWatch()) != null && watch.stopsAt(point, access);) {
        try {
          LOOKING.wait();
        } catch (InterruptedException meantForTheStore) {
          wasInterrupted = true;
        }
      }
    }
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Two threads that are both about to use a map have nothing to keep them apart. */
  private static void reportRaceWith(MapAccess access) {
    for (Watch watch : LOOKING.values()) {
      MapAccess rival = watch.pausedBefore;
      if (rival != null && rival.map() == access.map() && (rival.writes() || access.writes())) {
        Cachetest.send(Map.of("id", watch.id, "result", "fatal", "error",
            "a " + access.map().getClass().getSimpleName() + " has a data race: " + rival.describe()
                + ", and " + access.describe()));
      }
    }
  }

  private static String placeOf(Throwable stack) {
    for (StackTraceElement frame : stack.getStackTrace()) {
      if (!frame.getClassName().startsWith(Pauses.class.getName())) {
        String method = frame.getMethodName();
        return frame.getFileName() + ":" + frame.getLineNumber() + " in "
            + (method.startsWith("lambda$") ? method.split("\\$")[1] : method);
      }
    }
    return "";
  }
}
