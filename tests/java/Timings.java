import java.io.BufferedInputStream;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import org.pixact.GpuStream;
import org.pixact.Image;
import org.pixact.Memory;

/** For bench/interfaces.py: prints the seconds that each case on standard input takes. */
final class Timings {
  private static final long PATIENCE_NANOSECONDS = 10_000_000;

  /** The argument is HOST or DEVICE. */
  public static void main(String[] arguments) throws Exception {
    Memory memory = Memory.valueOf(arguments[0]);
    Map<String, Method> methods = OperationsTest.wholeMethods();
    var in = new BufferedInputStream(System.in);
    for (Case next; (next = Case.read(in, memory)) != null;) {
      try (Case recorded = next) {
        Method method = methods.get(next.name);
        Object[] values = recorded.arguments(method, true, GpuStream.DEFAULT);
        long best = nanoseconds(method, values, memory);
        long end = System.nanoTime() + PATIENCE_NANOSECONDS;
        do {
          best = Math.min(best, nanoseconds(method, values, memory));
        } while (System.nanoTime() < end);
        System.out.println(best * 1e-9);
      }
    }
  }

  /** Making the results and closing them both count. */
  private static long nanoseconds(Method method, Object[] values, Memory memory) throws Exception {
    long start = System.nanoTime();
    Object made = method.invoke(null, values);
    if (memory == Memory.DEVICE) {
      GpuStream.DEFAULT.synchronize();
    }
    for (Object part : made == null ? List.of() : OperationsTest.parts(made)) {
      if (part instanceof Image image) {
        image.close();
      }
    }
    return System.nanoTime() - start;
  }
}
