package cachetest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Exchanger;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Lets `cachetest run --exec` test a store written in Java. */
public final class Cachetest {
  /** The expiry of a row that never expires. Given only to a store that claims forever. */
  public static final long NEVER = Long.MAX_VALUE;

  private static final ThreadLocal<Long> TIMEOUT_MS = new ThreadLocal<>();
  private static final OutputStream REPLIES = new FileOutputStream(FileDescriptor.out);

  private Cachetest() {}

  /**
   * The methods that a store overrides are the ones that are tested. Those after deleteIf are
   * optional, and a lock may have only add, deleteIf and extend. Times are Unix milliseconds. Keys
   * and values are lent for the length of a call, and overwritten after it.
   */
  public interface Store {
    /** Returns null for a miss. */
    default byte[] get(byte[] key, long now) throws Exception {
      throw new UnsupportedOperationException();
    }

    default void set(byte[] key, byte[] value, long expires) throws Exception {
      throw new UnsupportedOperationException();
    }

    default boolean add(byte[] key, byte[] value, long expires, long now) throws Exception {
      throw new UnsupportedOperationException();
    }

    default void delete(byte[] key) throws Exception {
      throw new UnsupportedOperationException();
    }

    default boolean deleteIf(byte[] key, byte[] value) throws Exception {
      throw new UnsupportedOperationException();
    }

    default boolean extend(byte[] key, byte[] value, long expires, long now) throws Exception {
      throw new UnsupportedOperationException();
    }

    default boolean touch(byte[] key, long expires, long now) throws Exception {
      throw new UnsupportedOperationException();
    }

    default long increment(byte[] key, long by, long expires, long now) throws Exception {
      throw new UnsupportedOperationException();
    }

    default void clear() throws Exception {
      throw new UnsupportedOperationException();
    }

    default void prune(long now) throws Exception {
      throw new UnsupportedOperationException();
    }

    default void close() throws Exception {}
  }

  /** What set, add and increment throw when there is no room for another key. */
  public static class Full extends Exception {
    private static final long serialVersionUID = 1;
  }

  /**
   * Which data to open.
   *
   * @param name a space not used before is empty
   * @param dir a folder for its files, the same at each open
   * @param target the text of --target, or null
   */
  public record Space(String name, String dir, String target) {}

  /** Removes a space that nobody has open. */
  public interface Drop {
    void drop(Space space) throws Exception;
  }

  /** What a store claims, each of which is checked, and the rest of what serve may be told. */
  public static final class Options {
    public boolean shared; // handles on a space see the same rows, from any process
    public boolean durable; // a write outlives the process
    public boolean evicts; // past its capacity it may drop live rows
    public boolean ownClock; // it ignores now
    public long clockGrainMs; // with ownClock: how long a row may outlive its time
    public long maxValueSize; // 0 stands for 1 MiB
    public long capacity; // live rows it is sure to hold; 0 for no bound
    public boolean synced; // with durable: a write outlives a power cut
    public boolean forever; // expires may be NEVER
    public boolean textKeys; // a key is a name: 1 to 200 bytes of UTF-8

    public String name; // for reports; the store's class by default
    public Drop drop;
    public boolean concurrent = true; // otherwise calls come one at a time, on serve's thread

    private Map<String, Object> traits() {
      return Map.of("shared", shared, "durable", durable, "evicts", evicts, "own_clock", ownClock,
          "clock_grain_ms", clockGrainMs, "max_value_size", maxValueSize, "capacity", capacity,
          "synced", synced, "forever", forever, "text_keys", textKeys);
    }
  }

  /** How long the running call may wait on anything outside the store; 0 for no limit. */
  public static long timeoutMs() {
    return TIMEOUT_MS.get();
  }

  /**
   * Answers the kit's calls, and ends the process when it hangs up. The class has a constructor
   * that takes a Space. Print nothing before this: it sends System.out to System.err.
   */
  public static void serve(Class<? extends Store> kind, Options options)
      throws IOException, NoSuchMethodException {
    System.setOut(System.err);
    new Bridge(kind, options).listen();
    System.exit(0); // a thread that the store left running would keep the process alive
  }

  /** Reads calls, and writes replies. A lambda here would slow every start, so there is none. */
  private static final class Bridge {
    private static final byte[] TAKEN_BACK = "<only lent>".getBytes(UTF_8);
    private static final Map<String, Object> OK = Map.of();
    private static final Map<String, Object> NO = Map.of("result", "no");

    private final Constructor<? extends Store> constructor;
    private final Options options;
    private final Map<Long, Store> stores = new ConcurrentHashMap<>();
    private final ExecutorService racers = Executors.newCachedThreadPool();
    private final Exchanger<Void> rendezvous = new Exchanger<>();
    private final Random chance = new Random();

    Bridge(Class<? extends Store> kind, Options options) throws NoSuchMethodException {
      this.constructor = kind.getDeclaredConstructor(Space.class);
      this.constructor.setAccessible(true);
      this.options = options;
    }

    /**
     * Runs here the calls that race no other. A store that keeps a connection for each thread then
     * repeats its system calls exactly, which lets the kit come back to one of them.
     */
    void listen() throws IOException {
      BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8), 64 << 10);
      for (String line; (line = lines.readLine()) != null && line.endsWith("}");) {
        Call call = new Call(line);
        if (call.text("op").equals("resume")) {
          Pauses.resume(call.number("id"));
        } else if (call.text("op").equals("trap")) {
          Pauses.setTrap(call.watch());
        } else if (!call.isRacing()) {
          replyTo(call);
        } else {
          racers.execute(new Runnable() {
            @Override
            public void run() {
              replyTo(call);
            }
          });
        }
      }
    }

    private void replyTo(Call call) {
      try {
        Pauses.Watch watch = call.watch();
        Pauses.begin(watch);
        Map<String, Object> reply = new HashMap<>(answer(call));
        List<String> points = Pauses.end(watch);
        if (points != null) {
          reply.put("points", points);
        }
        reply.put("id", call.number("id"));
        reply.putIfAbsent("result", "ok");
        send(reply);
      } catch (Error fatal) {
        // An Error would end one thread, and leave its call hanging.
        fatal.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    }

    private Map<String, Object> answer(Call call) {
      TIMEOUT_MS.set(call.number("timeout_ms"));
      try {
        return perform(call);
      } catch (Full full) {
        return Map.of("result", "full");
      } catch (Exception error) {
        Throwable cause = error instanceof InvocationTargetException ? error.getCause() : error;
        return Map.of("result", "error", "error", cause.toString());
      }
    }

    private Map<String, Object> perform(Call call) throws Exception {
      switch (call.text("op")) {
        case "hello":
          chance.setSeed(call.number("seed"));
          return greeting(constructor.getDeclaringClass());
        case "open":
          stores.put(call.number("handle"), constructor.newInstance(call.space()));
          return Map.of("traits", options.traits());
        case "close":
          stores.remove(call.number("handle")).close();
          return OK;
        case "drop":
          options.drop.drop(call.space());
          return OK;
        default:
          byte[] key = call.key();
          byte[] value = call.value();
          try {
            return callStore(call, key, value);
          } finally {
            takeBack(key);
            takeBack(value);
          }
      }
    }

    private Map<String, Object> greeting(Class<?> kind) throws NoSuchMethodException {
      List<String> methods = new ArrayList<>();
      for (Method method : Store.class.getMethods()) {
        String name = method.getName();
        Class<?> owner = kind.getMethod(name, method.getParameterTypes()).getDeclaringClass();
        if (owner != Store.class && !name.equals("close")) {
          methods.add(name.equals("deleteIf") ? "delete_if" : name);
        }
      }
      if (options.drop != null) {
        methods.add("drop");
      }
      Object pauses = !options.concurrent ? "Options.concurrent is false"
          : Pauses.isEnabled() ? true : "java was not given the bridge's agent";
      return Map.of("protocol", 1, "name", options.name != null ? options.name : kind.getName(),
          "methods", methods, "concurrent", options.concurrent, "pauses", pauses);
    }

    private Map<String, Object> callStore(Call call, byte[] key, byte[] value) throws Exception {
      Store store = stores.get(call.number("handle"));
      long expires = call.text("expires") == null ? NEVER : call.number("expires");
      long now = call.number("now");
      if (call.isRacing() && !Pauses.isEnabled()) {
        meetRival();
      }
      switch (call.text("op")) {
        case "get":
          byte[] found = store.get(key, now);
          return found == null ? NO : Map.of("value", found);
        case "set":
          store.set(key, value, expires);
          return OK;
        case "add":
          return store.add(key, value, expires, now) ? OK : NO;
        case "delete":
          store.delete(key);
          return OK;
        case "delete_if":
          return store.deleteIf(key, value) ? OK : NO;
        case "extend":
          return store.extend(key, value, expires, now) ? OK : NO;
        case "touch":
          return store.touch(key, expires, now) ? OK : NO;
        case "increment":
          return Map.of("total", store.increment(key, call.number("by"), expires, now));
        case "clear":
          store.clear();
          return OK;
        case "prune":
          store.prune(now);
          return OK;
        default:
          throw new UnsupportedOperationException(call.text("op"));
      }
    }

    /** Overwrites lent bytes, so that a store that kept them is found out. */
    private static void takeBack(byte[] lent) {
      for (int i = 0; i < lent.length; i++) {
        lent[i] = TAKEN_BACK[i % TAKEN_BACK.length];
      }
    }

    /** With no agent, lets racing calls go in pairs. The pipe alone parts them too far. */
    private void meetRival() throws InterruptedException {
      try {
        rendezvous.exchange(null, 300, TimeUnit.MICROSECONDS);
      } catch (TimeoutException alone) {
        return;
      }
      for (int skew = chance.nextInt(1 << chance.nextInt(8)); skew > 0; skew--) {
        Thread.onSpinWait();
      }
    }
  }

  /** One line from the kit. The JDK has no JSON, but a call is only a flat object. */
  private static final class Call {
    private final Map<String, String> fields = new HashMap<>();
    private final String line;
    private int at = 1;

    Call(String line) {
      this.line = line;
      while (at < line.length()) {
        fields.put(nextToken(), nextToken());
      }
    }

    /** Reads a string, a number or a word, and the punctuation that follows it. */
    private String nextToken() {
      if (line.charAt(at) == '"') {
        return nextString();
      }
      int start = at;
      while (",}".indexOf(line.charAt(at)) < 0) {
        at++;
      }
      String word = line.substring(start, at++);
      return word.equals("null") ? null : word;
    }

    private String nextString() {
      StringBuilder text = new StringBuilder();
      for (char c = line.charAt(++at); c != '"'; c = line.charAt(++at)) {
        if (c != '\\') {
          text.append(c);
        } else if (line.charAt(++at) == 'u') {
          text.append((char) HexFormat.fromHexDigits(line, at + 1, at + 5));
          at += 4;
        } else {
          text.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(line.charAt(at))));
        }
      }
      at += 2;
      return text.toString();
    }

    String text(String name) {
      return fields.get(name);
    }

    long number(String name) {
      return Long.parseLong(fields.getOrDefault(name, "0"));
    }

    boolean isRacing() {
      return "true".equals(text("racing"));
    }

    Pauses.Watch watch() {
      return new Pauses.Watch(
          number("id"), "true".equals(text("trace")), text("point"), number("pause"));
    }

    Space space() {
      return new Space(text("space"), text("dir"), text("target"));
    }

    byte[] key() {
      return text("name") != null ? text("name").getBytes(UTF_8)
                                  : HexFormat.of().parseHex(fields.getOrDefault("key", ""));
    }

    byte[] value() {
      return Base64.getDecoder().decode(fields.getOrDefault("value", ""));
    }
  }

  static void send(Map<String, Object> message) {
    byte[] line = write(new StringBuilder(), message).append('\n').toString().getBytes(UTF_8);
    try {
      synchronized (REPLIES) {
        REPLIES.write(line);
      }
    } catch (IOException kitHasGone) {
      Runtime.getRuntime().halt(1);
    }
  }

  /** Appends the value as JSON, with bytes in base64. */
  private static StringBuilder write(StringBuilder json, Object value) {
    String comma = "";
    if (value instanceof Map<?, ?> map) {
      json.append('{');
      for (Map.Entry<?, ?> field : map.entrySet()) {
        write(write(json.append(comma), field.getKey()).append(':'), field.getValue());
        comma = ",";
      }
      return json.append('}');
    } else if (value instanceof List<?> list) {
      json.append('[');
      for (Object item : list) {
        write(json.append(comma), item);
        comma = ",";
      }
      return json.append(']');
    } else if (value instanceof byte[] bytes) {
      return json.append('"').append(Base64.getEncoder().encodeToString(bytes)).append('"');
    } else if (value instanceof String text) {
      json.append('"');
      for (char c : text.toCharArray()) {
        if (c < ' ' || c == '"' || c == '\\') {
          json.append('\\').append('u').append(HexFormat.of().toHexDigits(c));
        } else {
          json.append(c);
        }
      }
      return json.append('"');
    }
    return json.append(value);
  }
}
